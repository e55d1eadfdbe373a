//! Calibrations, as files in the suite's folder that can be reviewed and committed.

use std::collections::BTreeMap;

use gradebox_suite::{CALIBRATIONS_FOLDER, Folder};

use super::Calibration;
use super::calibration::{FORMAT, fingerprint};
use crate::{Halt, Lock, Result};

pub(super) fn write(suite: &Folder, calibration: &Calibration) -> Result<()> {
    let text = serde_json::to_string_pretty(calibration).expect("every key is text") + "\n";
    suite.replace(&format!("{CALIBRATIONS_FOLDER}/{}.json", calibration.name()), text.as_bytes())
}

/// By name. One that is damaged is None.
pub(crate) fn read_all(suite: &Folder) -> Result<BTreeMap<String, Option<Calibration>>> {
    let read = |name: &str| match suite
        .read_versioned(&format!("{CALIBRATIONS_FOLDER}/{name}.json"), FORMAT)
    {
        Err(error) if error.halt == Halt::Newer => Err(error),
        read => Ok((name.into(), read.flatten().ok())),
    };
    suite
        .names_in(CALIBRATIONS_FOLDER)
        .iter()
        .filter_map(|file| file.strip_suffix(".json"))
        .map(read)
        .collect()
}

/// Those that still hold, and the names of those that do not.
pub(super) fn sorted(suite: &Folder, lock: &Lock) -> Result<(Vec<Calibration>, Vec<String>)> {
    let holds = |stored: &Calibration| {
        stored.graders.iter().all(|(name, digest)| fingerprint(lock, name) == Some(*digest))
    };
    let (mut current, mut lapsed) = (Vec::new(), Vec::new());
    for (name, stored) in read_all(suite)? {
        match stored.filter(holds) {
            Some(calibration) => current.push(calibration),
            None => lapsed.push(name),
        }
    }
    Ok((current, lapsed))
}

/// For each grader with a current calibration, its agreement. One of its own outranks a joint one.
pub(crate) fn agreements(suite: &Folder, lock: &Lock) -> Result<BTreeMap<String, f64>> {
    let mut current = sorted(suite, lock)?.0;
    current.sort_by_key(|calibration| std::cmp::Reverse(calibration.graders.len()));
    let each = |calibration: Calibration| {
        let rate = calibration.agreement.rate;
        calibration.graders.into_keys().filter_map(move |name| Some((name, rate?)))
    };
    Ok(current.into_iter().flat_map(each).collect())
}
