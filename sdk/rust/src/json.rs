use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::{Error, Result};

/// JSON text, parsed only when asked. Numbers keep every digit, in a config too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Json(pub(crate) String);

impl Json {
    /// The JSON of `value`.
    ///
    /// # Panics
    ///
    /// If JSON cannot hold `value`, as with a map whose keys are not text.
    pub fn new(value: impl Serialize) -> Self {
        Self(serde_json::to_string(&value).expect("the value has a JSON form"))
    }

    /// Reads it as any serde type, such as your own struct or `serde_json::Value`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_str(&self.0).map_err(without_position)
    }

    /// The content of a JSON string. Anything else is given as it is written: `18`, `[1,2]`.
    pub fn text(&self) -> Cow<'_, str> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            None => Cow::Borrowed(&self.0),
            Some(plain) if !plain.contains('\\') => Cow::Borrowed(plain),
            Some(escaped) => self.parse().map_or(Cow::Borrowed(escaped), Cow::Owned),
        }
    }

    /// The JSON text itself.
    pub fn raw(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(|raw| Self(raw.get().to_owned()))
    }
}

impl Serialize for Json {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parse::<&RawValue>().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

/// Drops "at line 1 column 9": the user wrote TOML or a cases file, and never saw this text.
pub(crate) fn without_position(error: serde_json::Error) -> Error {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_unquotes_strings_and_leaves_the_rest() {
        assert_eq!(Json::new("plain").text(), "plain");
        assert_eq!(Json::new("two\n\"lines\"").text(), "two\n\"lines\"");
        assert_eq!(Json::new([1, 2]).text(), "[1,2]");
    }

    #[test]
    fn nested_numbers_keep_their_digits() {
        let list = Json("[123456789012345678901234567890,0.1]".into());
        let items: Vec<Json> = list.parse().unwrap();
        assert_eq!(items[0].text(), "123456789012345678901234567890");
        assert_eq!(Json::new(&items), list);
    }
}
