//! `suite.toml`, read and checked.

mod format;
mod text;
mod values;

use std::collections::BTreeMap;

pub(crate) use self::format::Columns;
pub(crate) use self::text::TomlText;
use crate::{Error, Exec, Folder, Grant, Limits, Place, Result, Rules, Source, case};

/// The manifest's name in a suite's folder.
pub const MANIFEST_FILE: &str = "suite.toml";

/// What a suite's author wrote.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// By default, the name of its folder.
    pub name: String,
    /// The author's own label.
    pub version: Option<String>,
    /// At least one, by name.
    pub graders: BTreeMap<String, (Source, Rules)>,
    pub(crate) case_files: Vec<CaseFile>,
    text: TomlText,
}

#[derive(Clone, Debug)]
pub(crate) struct CaseFile {
    pub(crate) path: String,
    pub(crate) columns: Option<BTreeMap<String, Columns>>,
}

impl Manifest {
    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        let text =
            TomlText { file: folder.join(MANIFEST_FILE), text: folder.read_text(MANIFEST_FILE)? };
        let document: format::Document = text.parse()?;
        let root = Table { text: &text, keys: &[] };
        root.refuse_unsupported([("targets", document.targets), ("models", document.models)])?;
        if document.cases.is_empty() {
            let help = "add `[[cases]]`, and under it `path = \"cases.jsonl\"`";
            return Err(root.error("cases", "the suite has no cases").help(help));
        }
        if document.graders.is_empty() {
            let help = "add `[graders.correct]`, and under it `use = \"std/match@1\"`";
            return Err(root.error("graders", "the suite has no graders").help(help));
        }
        let case_files = document.cases.into_iter().enumerate().map(|(index, set)| {
            Table { text: &text, keys: &["cases", &index.to_string()] }.case_file(set)
        });
        let graders = document.graders.into_iter().map(|(name, grader)| {
            let grader = Table { text: &text, keys: &["graders", &name] }.grader(&name, grader)?;
            Ok((name, grader))
        });
        let folder_name =
            || Some(folder.path().canonicalize().ok()?.file_name()?.to_string_lossy().into());
        Ok(Self {
            name: document.suite.name.or_else(folder_name).unwrap_or_else(|| "suite".into()),
            version: document.suite.version,
            case_files: case_files.collect::<Result<_>>()?,
            graders: graders.collect::<Result<_>>()?,
            text,
        })
    }

    /// Where the value at `keys` is written, or else the nearest thing around it.
    pub fn place(&self, keys: &[&str]) -> Place {
        self.text.place(keys)
    }
}

/// One table of the manifest, for errors that point into it.
struct Table<'a> {
    text: &'a TomlText,
    keys: &'a [&'a str],
}

impl Table<'_> {
    fn place(&self, dotted_key: &str) -> Place {
        self.text.place(&self.keys.iter().copied().chain(dotted_key.split('.')).collect::<Vec<_>>())
    }

    fn error(&self, dotted_key: &str, message: impl Into<String>) -> Error {
        Error::new(message).at(self.place(dotted_key))
    }

    /// A setting that is accepted is enforced, so one that cannot be is refused.
    fn refuse_unsupported<T, const N: usize>(
        &self,
        settings: [(&str, Option<T>); N],
    ) -> Result<()> {
        match settings.into_iter().find(|(_, value)| value.is_some()) {
            Some((key, _)) => Err(self
                .error(key, format!("this version of gradebox does not support `{key}`"))
                .help("remove it, or upgrade gradebox")),
            None => Ok(()),
        }
    }

    fn case_file(&self, set: format::CaseSet) -> Result<CaseFile> {
        let format::CaseSet { path, fields, generator, seed, count, config } = set;
        self.refuse_unsupported([
            ("generator", generator),
            ("seed", seed),
            ("count", count),
            ("config", config),
        ])?;
        for (key, columns) in fields.iter().flatten() {
            let here = || self.place(&format!("fields.{key}"));
            if !case::KEYS.contains(&key.as_str()) {
                return Err(Error::unknown("key", key, case::KEYS).at(here()));
            }
            if matches!(columns, Columns::Several(_))
                && !["input", "expected", "metadata"].contains(&&**key)
            {
                return Err(
                    Error::new(format!("`{key}` is read from one column, not a list")).at(here())
                );
            }
        }
        Ok(CaseFile {
            path: path.ok_or_else(|| self.error("path", "there is no `path` here"))?,
            columns: fields,
        })
    }

    fn grader(&self, name: &str, grader: format::Grader) -> Result<(Source, Rules)> {
        let must_be = |key: &str, what: &str| self.error(key, format!("`{key}` must be {what}"));
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
            return Err(self.error("", "a grader's name may hold only letters, digits and `-_.`"));
        }
        let format::Grant { files, workspace, judge, exec } = grader.grant;
        self.refuse_unsupported([("grant.judge", judge)])?;
        let exec = exec
            .as_deref()
            .map(Exec::new)
            .transpose()
            .map_err(|error| error.at(self.place("grant.exec")))?;
        let bad_limit = |(key, what)| must_be(&format!("limits.{key}"), what);
        let weight = grader.weight.unwrap_or(1.0);
        if !(0.0..=1e9).contains(&weight) {
            return Err(must_be("weight", "a number from 0 to 1e9"));
        }
        if grader.when.as_ref().is_some_and(|when| when.tags.is_empty()) {
            return Err(must_be("when.tags", "a list of at least one tag"));
        }
        let source: Source =
            grader.source.parse().map_err(|error: Error| error.at(self.place("use")))?;
        let rules = Rules {
            config: values::config(&grader.config)
                .ok_or_else(|| must_be("config", "free of `nan` and `inf`"))?,
            weight: weight.abs(),
            required: grader.required.unwrap_or(true),
            hide: grader.hide,
            when: grader.when,
            grant: Grant {
                files,
                workspace,
                exec: values::exec(&grader.limits, exec).map_err(bad_limit)?,
            },
            limits: values::limits(
                &grader.limits,
                Limits::default_for(source.language().is_some()),
            )
            .map_err(bad_limit)?,
        };
        Ok((source, rules))
    }
}
