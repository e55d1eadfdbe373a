use std::collections::BTreeSet;

use super::Ledger;
use crate::{Attempt, Case, Cases, Error, Result, Run, Status};

/// A choice of results. An empty list allows all, and any other list allows what it names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// With `graders`, the status of one of their grades. Without, that of the attempt; and `error`
    /// then also finds an attempt in which any grade is one.
    pub statuses: Vec<Status>,
    /// Tags of the case.
    pub tags: Vec<String>,
    /// Other graders' grades are left out.
    pub graders: Vec<String>,
    /// Ids.
    pub cases: Vec<String>,
    /// Also the attempts that were retried, and so do not count.
    pub all_attempts: bool,
}

impl Run {
    /// The results that `filter` allows, each with its case out of the run's own `cases`.
    pub fn select<'a>(
        &self,
        cases: &'a Cases,
        filter: &'a Filter,
    ) -> Result<impl Iterator<Item = Result<(Attempt, &'a Case)>> + use<'a>> {
        // A slip in a name must not look like a run with nothing of that kind.
        check("tag", &filter.tags, cases.iter().flat_map(|case| &case.tags))?;
        check("grader", &filter.graders, self.record.summary.graders.keys())?;
        check("case", &filter.cases, cases.iter().map(|case| &case.id))?;
        let select = |attempt: Result<Attempt>| {
            let mut attempt = attempt?;
            let case = cases.find(&attempt.case).ok_or_else(|| {
                Error::new(format!(
                    "the run is damaged: it has a result for the unknown case `{}`",
                    attempt.case
                ))
            })?;
            attempt.grades.retain(|name, _| allows(&filter.graders, name));
            Ok(filter.allows(&attempt, case).then_some((attempt, case)))
        };
        let ledger = if filter.all_attempts { Ledger::default() } else { self.ledger()? };
        Ok(self.attempts(ledger)?.map(select).filter_map(Result::transpose))
    }
}

impl Filter {
    fn allows(&self, attempt: &Attempt, case: &Case) -> bool {
        let mut statuses = attempt.grades.values().map(|grade| grade.status);
        let has_status = if self.graders.is_empty() {
            allows(&self.statuses, &attempt.status)
                || (self.statuses.contains(&Status::Error)
                    && statuses.any(|status| status == Status::Error))
        } else {
            statuses.any(|status| allows(&self.statuses, &status))
        };
        let has_tag = self.tags.is_empty() || case.tags.iter().any(|tag| self.tags.contains(tag));
        has_status && has_tag && allows(&self.cases, &case.id)
    }
}

fn allows<T: PartialEq>(list: &[T], item: &T) -> bool {
    list.is_empty() || list.contains(item)
}

fn check<'a>(what: &str, names: &[String], known: impl Iterator<Item = &'a String>) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let known: BTreeSet<_> = known.map(String::as_str).collect();
    match names.iter().find(|name| !known.contains(name.as_str())) {
        Some(name) => Err(Error::unknown(what, name, known)),
        None => Ok(()),
    }
}
