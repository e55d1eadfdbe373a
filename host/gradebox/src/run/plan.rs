//! `unfinished.json`: what a run was begun as. This type is the stored format.

use std::collections::{BTreeMap, BTreeSet};

use gradebox_suite::{Folder, Gate};
use serde::{Deserialize, Serialize};

use super::{FORMAT, Origin, PLAN_FILE, RECORD_FILE};
use crate::check::agreements;
use crate::locking::Loaded;
use crate::{Digest, Error, Lock, Result, Shard, TargetRecord, Tracking};

/// Each field is also one of `run.json`, which is read as a plan when a finished run is resumed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Plan {
    pub(super) format: u32,
    pub(super) suite: String,
    pub(super) revision: Digest,
    pub(crate) draft: bool,
    #[serde(default)]
    pub(crate) shard: Option<Shard>,
    #[serde(flatten)]
    pub(crate) tracking: Tracking,
    #[serde(default)]
    pub(crate) hidden: BTreeSet<String>,
    #[serde(default)]
    pub(super) min_linking: Option<u64>,
    pub(crate) source: Origin,
    #[serde(default)]
    pub(crate) target: Option<TargetRecord>,
    #[serde(default)]
    pub(super) gate: Option<Gate>,
    #[serde(default)]
    pub(super) calibrations: BTreeMap<String, f64>,
}

impl Plan {
    pub(crate) fn new(lock: &Lock, source: Origin) -> Self {
        Self {
            format: FORMAT,
            suite: lock.suite.clone(),
            revision: lock.revision,
            draft: false,
            shard: None,
            tracking: Tracking::default(),
            hidden: BTreeSet::new(),
            min_linking: None,
            source,
            target: None,
            gate: None,
            calibrations: BTreeMap::new(),
        }
    }

    pub(crate) fn of_suite(suite: &Loaded, source: Origin) -> Self {
        let (gate, calibrations) =
            (suite.manifest.gate.clone(), agreements(&suite.folder, &suite.panel.lock));
        let upkeep = &suite.manifest.upkeep;
        Self {
            draft: suite.is_draft,
            gate,
            calibrations,
            hidden: upkeep.hidden_among(&suite.panel.cases),
            min_linking: Some(upkeep.thresholds.min_linking),
            ..Self::new(&suite.panel.lock, source)
        }
    }

    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        let file = if folder.has(RECORD_FILE) { RECORD_FILE } else { PLAN_FILE };
        folder.read_versioned(file, FORMAT)?.map_err(|error| error.within("the run is damaged"))
    }

    pub(crate) fn is_unfinished_recording(folder: &Folder) -> bool {
        !folder.has(RECORD_FILE)
            && Self::read(folder).is_ok_and(|plan| plan.source == Origin::Program)
    }

    /// This plan, if it can go on from an `earlier` one.
    pub(super) fn following(self, earlier: &Self) -> Result<Self> {
        if self.revision != earlier.revision {
            return Err(Error::new("the suite has changed since it was begun"));
        }
        if self.shard != earlier.shard {
            return Err(Error::new("it was begun with another `--shard`"));
        }
        if self.tracking.split != earlier.tracking.split {
            return Err(Error::new("it was begun with another `--split`"));
        }
        match (&earlier.source, &self.source) {
            (Origin::Target { trials: before, .. }, Origin::Target { trials, .. }) => {
                let targets = earlier.target.as_ref().zip(self.target.as_ref());
                if let Some(part) = targets.and_then(|(before, now)| before.difference(now)) {
                    return Err(Error::new(format!(
                        "the target's {part} has changed since it was begun"
                    )));
                }
                if trials < before {
                    return Err(Error::new(format!(
                        "it was begun with `--trials {before}`, which can only be raised"
                    )));
                }
            }
            (Origin::Target { .. }, _) => {
                return Err(Error::new("it was begun with `gradebox run`"));
            }
            (Origin::Program, source) if *source != Origin::Program => {
                return Err(Error::new("it was recorded by a program"));
            }
            (_, Origin::Target { .. }) => {
                return Err(Error::new("it was begun with `gradebox grade`"));
            }
            _ => {}
        }
        Ok(Self {
            draft: self.draft || earlier.draft,
            tracking: self.tracking.or(&earlier.tracking),
            ..self
        })
    }
}
