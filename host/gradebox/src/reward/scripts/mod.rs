//! Finds the Python graders in verl's, TRL's or OpenAI's form, which may return any number.
//!
//! Their source is read by the code that the Python package uses for it, run in the sandbox, so a
//! server and `gradebox.Reward` give the same rewards.

use std::collections::BTreeMap;

use gradebox_core::{Error, ErrorKind, Json, Result};
use gradebox_record::Grade;
use gradebox_suite::Case;
use serde::Deserialize;

use crate::host::Gradebox;
use crate::init::write_new;
use crate::score::{Output, Scorer, StandaloneOptions};

const FILES: [(&str, &str); 4] = [
    ("describe.py", include_str!("describe.py")),
    ("gradebox/_foreign.py", include_str!("_foreign.py")),
    ("gradebox/_lowest.py", include_str!("_lowest.py")),
    ("gradebox/_native.py", "Error = Exception\n"),
];

/// A script whose number the runtime clamps to a score, keeping the original as the metric `raw_score`.
#[derive(Deserialize)]
pub(super) struct ForeignScript {
    /// The least that the script can return, if its source makes that plain.
    pub(super) lowest: Option<f64>,
    has_raw_score_key: bool,
}

impl ForeignScript {
    /// Returns the number that the script `name` returned, given the `score` that its `grade` has.
    pub(super) fn returned(&self, name: &str, score: f64, grade: &Grade) -> Result<f64> {
        let raw = grade.metrics.get("raw_score").copied().unwrap_or(score);
        if raw == score || raw.clamp(0.0, 1.0) != score {
            return Ok(score);
        }
        if self.has_raw_score_key {
            let message = format!(
                "grader `{name}` has a key `raw_score`, which is also where a score outside 0 to 1 is kept"
            );
            return Err(Error::new(message).help("rename that key"));
        }
        Ok(raw)
    }
}

/// Returns the foreign scripts among the graders of `scorer`, by name.
pub(super) fn find(
    gradebox: &Gradebox,
    scorer: &Scorer,
    has_config: bool,
) -> Result<BTreeMap<String, ForeignScript>> {
    let (sources, mut found) = (scorer.python_sources(), String::new());
    if sources.is_empty() {
        return Ok(BTreeMap::new());
    }
    let folder =
        tempfile::tempdir().map_err(|cause| Error::io("write", &std::env::temp_dir(), cause))?;
    write_new(folder.path(), &FILES.map(|(path, text)| (path.into(), text.into())).into())?;
    let script = folder.path().join(FILES[0].0);
    let grader = gradebox.grader(&script.to_string_lossy(), &StandaloneOptions::default())?;
    let mut case = Case::new("", Json::new(&sources)?);
    case.expected = Some(Json::new(&has_config)?);
    grader.grade_all(vec![(case, Output::default())], |scored| {
        for Grade { reason, error, .. } in scored.attempt.grades.into_values() {
            found = error.map_or(reason, |error| error.message);
        }
        Ok(())
    })?;
    serde_json::from_str(&found).map_err(|_| {
        Error::new(format!("the suite's scripts cannot be read: {found}")).with_kind(ErrorKind::Bug)
    })
}
