//! What keeps a suite alive: what is known of its cases, what is proposed, and what was decided.

mod candidate;
mod decision;
mod settings;
mod standing;
mod traces;

use std::collections::BTreeSet;

pub use self::candidate::{Candidate, Evidence, Example};
pub use self::decision::{Action, Decision, Opening};
pub use self::settings::{Definition, Split, Thresholds, Tripwire, Upkeep, Wire};
pub(crate) use self::standing::KEYS as STANDING_KEYS;
pub use self::standing::{Provenance, Role, Standing};
pub use self::traces::{Channel, Outcome, Signal, Trace};
use crate::{Cases, Error, Place, Result, Suite};

/// Where a suite keeps its earlier locks, its candidates and its decisions.
pub const UPKEEP_FOLDER: &str = "upkeep";

impl Suite {
    /// Applies its decisions to its cases. Call this once its generators have run, so that retiring a
    /// case moves no draw.
    pub fn settle(&mut self) -> Result<()> {
        let decisions = Decision::read_all(&self.folder)?;
        let subjects = |action| -> BTreeSet<_> {
            decisions
                .iter()
                .filter(|decision| decision.action == action)
                .map(|decision| decision.subject.clone())
                .collect()
        };
        let graduated = subjects(Action::Graduate);
        for id in subjects(Action::Accept) {
            let case = Candidate::read(&self.folder, &id)?.to_case(self, &id)?;
            self.cases.push(case, Place::file(self.folder.join(&Candidate::path(&id))))?;
        }
        self.refuse_unused_splits()?;
        self.retired = subjects(Action::Retire);
        if !(graduated.is_empty() && self.retired.is_empty()) {
            let mut cases = Cases::default();
            for (position, case) in
                self.cases.iter().enumerate().filter(|(_, case)| !self.retired.contains(&case.id))
            {
                let mut case = case.clone();
                case.standing.role =
                    graduated.contains(&case.id).then_some(Role::Regression).or(case.standing.role);
                cases.push(case, self.cases.place(position))?;
            }
            self.cases = cases;
        }
        if self.cases.is_empty() {
            return Err(Error::new("every case of the suite is retired"));
        }
        Ok(())
    }

    /// A slip in the name of a hidden split would lay its cases open.
    fn refuse_unused_splits(&self) -> Result<()> {
        let used: BTreeSet<_> =
            self.cases.iter().filter_map(|case| case.standing.split.as_deref()).collect();
        match self.manifest.upkeep.splits.keys().find(|name| !used.contains(name.as_str())) {
            Some(name) => Err(Error::unknown("split", name, used)
                .note("no case has it as its `split`")
                .at(self.manifest.place(&["splits", name]))),
            None => Ok(()),
        }
    }

    /// For the case at a position, the number of the generator that made it, if one did.
    pub fn makers(&self) -> impl Fn(usize) -> Option<usize> {
        let places: Vec<_> =
            (0..self.generators.len()).map(|number| self.generator_place(number, &[])).collect();
        move |position| {
            let own = self.cases.place(position);
            places.iter().position(|place| (&place.file, place.line) == (&own.file, own.line))
        }
    }
}
