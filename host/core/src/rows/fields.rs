//! Typed access to the fields of one record of a data file.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::error::{Error, Result, nearest, shorten};
use crate::json::{Json, raw};

/// The fields of one record of a data file. Reading a field with `take` removes it, so unknown keys are left over.
pub struct Fields<'a> {
    values: BTreeMap<String, &'a RawValue>,
    cells: bool,
}

/// One field of a record, with methods that read its value as a given type.
pub struct Field<'a> {
    key: String,
    value: &'a RawValue,
    cell: bool,
}

impl<'a> Fields<'a> {
    /// Parses the JSON object `json`. `cells` is true if it came from a CSV or TSV row, where every value is text.
    pub fn new(json: &'a str, cells: bool) -> Result<Self> {
        Ok(Self { values: raw::fields(json)?, cells })
    }

    /// Returns the keys that have not been taken yet.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Returns this record's spelling of `key`. A table's header may use other letter case, or spaces for `_`.
    pub fn spelling(&self, key: &str) -> Option<&String> {
        let folded = |name: &str| name.to_lowercase().replace(' ', "_");
        match self.values.get_key_value(key) {
            Some((name, _)) => Some(name),
            None if self.cells => self.values.keys().find(|name| folded(name) == folded(key)),
            None => None,
        }
    }

    /// Returns the field `key` without removing it.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        let (key, value) = self.values.get_key_value(self.spelling(key)?)?;
        Some(Field { key: key.clone(), value, cell: self.cells })
    }

    /// Returns the field `path`, or else the value that its dotted parts lead to, as in `choices.0.text`. A null on
    /// the way gives null.
    pub fn get_nested(&self, path: &str) -> Option<Field<'a>> {
        self.get(path).or_else(|| {
            let (outer, rest) = self.split_path(path)?;
            let step = |value: &'a RawValue, key: &str| match value.get().as_bytes().first()? {
                b'{' => raw::fields(value.get()).ok()?.remove(key),
                b'[' => raw::items(value.get()).ok()?.get(key.parse::<usize>().ok()?).copied(),
                b'n' => Some(value),
                _ => None,
            };
            let value = rest.split('.').try_fold(self.get(outer)?.value, step)?;
            Some(Field { key: path.into(), value, cell: false })
        })
    }

    /// Splits a dotted `path` that is no field itself into the field that it starts with, and the rest.
    pub fn split_path<'p>(&self, path: &'p str) -> Option<(&'p str, &'p str)> {
        let mut splits = path.match_indices('.').map(|(dot, _)| (&path[..dot], &path[dot + 1..]));
        splits.find(|(outer, _)| self.get(outer).is_some()).filter(|_| self.get(path).is_none())
    }

    /// Returns the error for a `path` at which [`get_nested`](Self::get_nested) finds nothing.
    pub fn unknown(&self, path: &str) -> Error {
        let outer =
            self.split_path(path).and_then(|(outer, _)| Some((outer, self.get(outer)?.value)));
        let Some((outer, value)) = outer else { return Error::unknown("key", path, self.keys()) };
        if let Ok(items) = raw::items(value.get()) {
            let error = Error::new(format!("there is no `{}`", shorten(path)));
            return error.note(format!("`{outer}` is a list of {}, counted from 0", items.len()));
        }
        let inner = raw::fields(value.get()).unwrap_or_default().into_keys();
        let paths: Vec<_> = inner.map(|key| format!("{outer}.{key}")).collect();
        Error::unknown("key", path, paths.iter().map(String::as_str))
            .note(format!("`{outer}` is {}", raw::kind(value)))
    }

    /// Removes and returns the field `key`.
    pub fn take(&mut self, key: &str) -> Option<Field<'a>> {
        let (key, value) = match self.values.remove_entry(key) {
            Some(entry) => entry,
            None => self.values.remove_entry(&self.spelling(key)?.clone())?,
        };
        Some(Field { key, value, cell: self.cells })
    }

    /// Removes and returns the field `key`, treating null or an empty cell as absent.
    pub fn optional(&mut self, key: &str) -> Option<Field<'a>> {
        self.take(key).filter(|field| !field.is_null() && !field.is_empty_cell())
    }

    /// Removes and returns the field `key`, or fails with a message that suggests a likely typo.
    pub fn required(&mut self, key: &str) -> Result<Field<'a>> {
        self.take(key).ok_or_else(|| {
            let keys: Vec<_> = self.keys().take(12).map(|key| format!("`{key}`")).collect();
            let error = Error::new(format!("there is no `{key}`"));
            match nearest(key, self.keys()) {
                Some(typo) => error.help(format!("rename `{typo}` to `{key}`")),
                None if keys.is_empty() => error,
                None => error.note(format!("there is {}", keys.join(", "))),
            }
        })
    }

    /// Inserts the value of `field` under the name `key`.
    pub fn put(&mut self, key: &str, field: &Field<'a>) {
        self.values.insert(key.to_owned(), field.value);
    }

    /// Converts the fields that have not been taken to canonical JSON.
    pub fn into_json(self) -> Result<BTreeMap<String, Json>> {
        self.values.into_iter().map(|(key, value)| Ok((key, Json::from_raw(value)?))).collect()
    }
}

impl Field<'_> {
    /// Whether the value is JSON's null.
    pub fn is_null(&self) -> bool {
        self.value.get() == "null"
    }

    /// Whether the value is an empty cell of a CSV or TSV table.
    pub fn is_empty_cell(&self) -> bool {
        self.cell && self.value.get() == "\"\""
    }

    /// Whether the value is a JSON object.
    pub fn is_object(&self) -> bool {
        self.value.get().starts_with('{')
    }

    /// Reads the value as canonical JSON.
    pub fn json(&self) -> Result<Json> {
        Json::from_raw(self.value).map_err(|error| error.within(format_args!("`{}`", self.key)))
    }

    /// Reads the value as text. A number or boolean is returned as it was written.
    pub fn text(&self) -> Result<String> {
        let written = self.value.get();
        match raw::string(self.value) {
            Some(text) => Ok(text),
            None if written.starts_with(['{', '[', 'n']) => Err(self.must_be("text")),
            None => Ok(written.to_owned()),
        }
    }

    /// Reads the value as a whole number from 0.
    pub fn count(&self) -> Result<u32> {
        let number =
            self.text().ok().and_then(|text| text.trim().trim_end_matches(".0").parse().ok());
        number.ok_or_else(|| {
            let written = shorten(self.value.get());
            Error::new(format!("`{}` must be a whole number from 0, not {written}", self.key))
        })
    }

    /// Reads the value as a pass, such as `true`, `yes`, `PASS` or 1, or as a fail.
    pub fn verdict(&self) -> Result<bool> {
        match &*self.text()?.trim().to_lowercase() {
            "true" | "yes" | "y" | "pass" | "passed" | "correct" | "1" | "1.0" => Ok(true),
            "false" | "no" | "n" | "fail" | "failed" | "incorrect" | "0" | "0.0" => Ok(false),
            other => {
                Err(Error::new(format!("`{}` must be true or false, not `{other:.40}`", self.key)))
            }
        }
    }

    /// Reads the value as a list of strings, or as one string. A table cell may hold several, separated by commas.
    pub fn texts(&self) -> Result<Vec<String>> {
        match self.text() {
            Ok(text) if !self.cell => Ok(vec![text]),
            Ok(text) if !text.starts_with('[') => {
                let parts = text.split(',').map(str::trim);
                Ok(parts.filter(|part| !part.is_empty()).map(Into::into).collect())
            }
            _ => self.nested('[', "a list", |json| {
                raw::items(json)?.into_iter().map(|value| self.part(value).text()).collect()
            }),
        }
    }

    /// Reads a list of objects. The outer error means another shape, and the inner an invalid value inside an object.
    pub fn objects(&self) -> Result<Result<Vec<Json>>> {
        self.nested('[', "a list", |json| {
            let items = raw::items(json)?;
            match items.iter().map(|value| self.part(value)).find(|item| !item.is_object()) {
                Some(other) => Err(other.must_be("an object")),
                None => Ok(items.into_iter().map(Json::from_raw).collect()),
            }
        })
    }

    /// Reads the value as a JSON object.
    pub fn object(&self) -> Result<Json> {
        self.nested('{', "an object", Json::parse)
    }

    /// Reads the value as an object, converting each of its values with `read`.
    pub fn map<T>(&self, read: impl Fn(Field<'_>) -> Result<T>) -> Result<BTreeMap<String, T>> {
        self.nested('{', "an object", |json| {
            let entry = |(key, value): (String, _)| {
                let field = Field { key: format!("{}.{key}", self.key), value, cell: false };
                Ok((key, read(field)?))
            };
            raw::fields(json)?.into_iter().map(entry).collect()
        })
    }

    /// Calls `read` on the JSON text of a list or object, which a table cell holds inside a string.
    fn nested<T>(
        &self,
        opening: char,
        kind: &str,
        read: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        let unquoted = if self.cell { raw::string(self.value) } else { None };
        let json = unquoted.as_deref().unwrap_or(self.value.get()).trim();
        if unquoted.is_some() && json.starts_with(opening) {
            raw::parse(json)
                .map_err(|error| error.within(format_args!("the cell `{}`", self.key)))?;
        }
        if json.starts_with(opening) { read(json) } else { Err(self.must_be(kind)) }
    }

    fn part<'b>(&self, value: &'b RawValue) -> Field<'b> {
        Field { key: format!("{}[…]", self.key), value, cell: false }
    }

    fn must_be(&self, kind: &str) -> Error {
        Error::new(format!("`{}` must be {kind}, not {}", self.key, raw::kind(self.value)))
    }
}
