//! Calibrations, as files in the suite's folder that can be reviewed and committed.

use std::collections::BTreeMap;

use gradebox_suite::{CALIBRATIONS_FOLDER, Folder};

use super::Calibration;
use super::calibration::{FORMAT, fingerprint};
use crate::{Lock, Result};

pub(super) fn write(suite: &Folder, calibration: &Calibration) -> Result<()> {
    let text = serde_json::to_string_pretty(calibration).expect("every key is text") + "\n";
    suite.replace(&format!("{CALIBRATIONS_FOLDER}/{}.json", calibration.name()), text.as_bytes())
}

/// Those that still hold, and the names of those that do not.
pub(super) fn read_all(suite: &Folder, lock: &Lock) -> (Vec<Calibration>, Vec<String>) {
    let (mut current, mut lapsed) = (Vec::new(), Vec::new());
    for file in suite.names_in(CALIBRATIONS_FOLDER) {
        let Some(name) = file.strip_suffix(".json") else { continue };
        let text = suite.read_text(&format!("{CALIBRATIONS_FOLDER}/{file}")).unwrap_or_default();
        let holds = |stored: &Calibration| {
            stored.format == FORMAT
                && stored
                    .graders
                    .iter()
                    .all(|(name, digest)| fingerprint(lock, name) == Some(*digest))
        };
        match serde_json::from_str(&text).ok().filter(holds) {
            Some(calibration) => current.push(calibration),
            None => lapsed.push(name.to_owned()),
        }
    }
    (current, lapsed)
}

/// For each grader with a current calibration, its agreement. One of its own outranks a joint one.
pub(crate) fn agreements(suite: &Folder, lock: &Lock) -> BTreeMap<String, f64> {
    let mut current = read_all(suite, lock).0;
    current.sort_by_key(|calibration| std::cmp::Reverse(calibration.graders.len()));
    let each = |calibration: Calibration| {
        let rate = calibration.agreement.rate;
        calibration.graders.into_keys().filter_map(move |name| Some((name, rate?)))
    };
    current.into_iter().flat_map(each).collect()
}
