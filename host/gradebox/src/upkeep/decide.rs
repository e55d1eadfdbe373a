//! What a suite's owner decides.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use gradebox_suite::{Folder, Moving, Role, Suite};
use serde::Serialize;

use super::{today, user};
use crate::supply::Freshness;
use crate::{
    Action, Candidate, Decision, Error, Event, Gradebox, Halt, Json, LockOptions, LockPolicy,
    Locked, Result,
};

/// Who decides, and why.
#[derive(Clone, Debug)]
pub struct Signature {
    /// By default, the user who is logged in.
    pub by: Option<String>,
    /// It may not be empty.
    pub reason: String,
}

/// A candidate, and what has become of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The name of its file.
    pub id: String,
    /// `open`, `accepted` or `rejected`.
    pub status: &'static str,
    /// Whether no case was like it when it was proposed.
    pub uncovered: bool,
    /// How many it stands for, over all of its evidence.
    pub failures: usize,
    /// As it is stored.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The last on it.
    pub decision: Option<Decision>,
}

/// The candidates of the suite at `path`: open ones first, then uncovered ones, then larger ones.
pub fn list_candidates(path: &Path) -> Result<Vec<Listed>> {
    listed(&Suite::find(path)?)
}

pub(crate) fn listed(suite: &Folder) -> Result<Vec<Listed>> {
    let decisions = Decision::read_all(suite)?;
    let list = |(id, candidate): (String, Candidate)| {
        let is_on_it = |decision: &&Decision| {
            decision.subject == id && matches!(decision.action, Action::Accept | Action::Reject)
        };
        let decision = decisions.iter().rfind(is_on_it).cloned();
        Listed {
            status: decision.as_ref().map_or("open", |decision| decision.action.done()),
            uncovered: candidate.covered_by.is_none(),
            failures: candidate
                .evidence
                .iter()
                .fold(0, |sum, evidence| evidence.count.saturating_add(sum)),
            id,
            candidate,
            decision,
        }
    };
    let mut all: Vec<_> = Candidate::read_all(suite)?.into_iter().map(list).collect();
    all.sort_by_key(|listed| {
        (listed.decision.is_some(), !listed.uncovered, Reverse(listed.failures))
    });
    Ok(all)
}

impl Gradebox {
    /// Makes candidates into cases of the next revision, with `edits` to their keys. It runs nothing,
    /// and leaves the lock alone. One that was rejected may still be accepted.
    pub fn accept(
        &self,
        path: &Path,
        ids: &[String],
        edits: &[(&str, Json)],
        signature: &Signature,
    ) -> Result<Vec<Decision>> {
        let mut suite = self.without_generating(path)?;
        let decisions = sign(&suite, Action::Accept, ids, signature)?;
        let (mut chosen, all_have_keys) = (
            undecided(&suite, &decisions)?,
            !suite.cases.is_empty() && suite.cases.iter().all(|case| case.expected.is_some()),
        );
        let mut taken: BTreeSet<_> = suite
            .cases
            .iter()
            .map(|case| case.id.clone())
            .chain(suite.lock.iter().flat_map(|lock| lock.cases.keys().cloned()))
            .collect();
        for Listed { id, candidate, .. } in &mut chosen {
            candidate.case.extend(edits.iter().map(|(key, value)| ((*key).into(), value.clone())));
            let case = candidate.to_case(&mut suite, id)?;
            let file = suite.folder.join(&Candidate::path(id));
            if case.expected.is_none() && all_have_keys {
                return Err(Error::new(format!(
                    "candidate `{id}` has no `expected`, which every case of the suite has"
                ))
                .help(format!("give `--expected`, or write it into `{}`", file.display())));
            }
            if suite.cases.iter().any(|other| other.input == case.input) {
                self.tell(Event::Warning(&Error::new(format!("candidate `{id}` has the input of a case that the suite has, which will count twice"))));
            }
            if !taken.insert(case.id.clone()) {
                return Err(Error::new(format!("the suite has a case `{}` already", case.id))
                    .help(format!("change the `id` in `{}`", file.display())));
            }
        }
        chosen
            .iter()
            .filter(|_| !edits.is_empty())
            .try_for_each(|listed| listed.candidate.write(&suite.folder, &listed.id))?;
        Decision::record(&suite.folder, &decisions).map(|()| decisions)
    }

    /// Turns candidates down. They stay, so that the same failures are not proposed again.
    pub fn reject(
        &self,
        path: &Path,
        ids: &[String],
        signature: &Signature,
    ) -> Result<Vec<Decision>> {
        let suite = self.without_generating(path)?;
        let decisions = sign(&suite, Action::Reject, ids, signature)?;
        undecided(&suite, &decisions)?;
        Decision::record(&suite.folder, &decisions).map(|()| decisions)
    }

    /// Puts cases on regression duty, and locks that as a revision.
    pub fn graduate(&self, path: &Path, ids: &[String], signature: &Signature) -> Result<Locked> {
        self.move_cases(path, Action::Graduate, ids, signature)
    }

    /// Takes cases out of the suite, and locks that as a revision. Their outputs are then passed over.
    pub fn retire(&self, path: &Path, ids: &[String], signature: &Signature) -> Result<Locked> {
        self.move_cases(path, Action::Retire, ids, signature)
    }

    /// The lock must be current, so that no other change slips into the revision.
    fn move_cases(
        &self,
        path: &Path,
        action: Action,
        ids: &[String],
        signature: &Signature,
    ) -> Result<Locked> {
        let frozen = self.freeze(path, LockPolicy::Require, Freshness::Remembered, Moving::NOTHING);
        let (suite, _) = frozen.map_err(|error| match error.halt {
            Halt::Stale => {
                error.help("`gradebox lock` first, so that this decision is a revision of its own")
            }
            _ => error,
        })?;
        let decisions = sign(&suite, action, ids, signature)?;
        for Decision { subject: id, .. } in &decisions {
            match suite.cases.find(id) {
                None if suite.retired.contains(id) => {
                    return Err(Error::new(format!("case `{id}` is retired already")));
                }
                None => {
                    return Err(Error::unknown(
                        "case",
                        id,
                        suite.cases.iter().map(|case| case.id.as_str()),
                    ));
                }
                Some(case)
                    if action == Action::Graduate
                        && case.standing.role == Some(Role::Regression) =>
                {
                    return Err(Error::new(format!("case `{id}` is on regression duty already")));
                }
                Some(_) => {}
            }
        }
        if action == Action::Retire && decisions.len() == suite.cases.len() {
            return Err(Error::new("that would leave the suite with no cases"));
        }
        Decision::record(&suite.folder, &decisions)?;
        self.lock(path, &LockOptions::default())
            .map_err(|error| error.note("the decision is recorded; mend this, and `gradebox lock`"))
    }

    fn without_generating(&self, path: &Path) -> Result<Suite> {
        let folder = Suite::find(path)?;
        let supply = self.supply(Some(&folder));
        Suite::read(folder, &supply, Moving::NOTHING)
    }
}

fn sign(
    suite: &Suite,
    action: Action,
    ids: &[String],
    signature: &Signature,
) -> Result<Vec<Decision>> {
    let (by, reason) = (user(signature.by.as_deref()), signature.reason.trim());
    let owner = suite.manifest.upkeep.owner.as_ref().ok_or_else(|| {
        Error::new("the suite names no owner, so nobody can decide this")
            .at(suite.manifest.place(&["suite"]))
            .help(format!("add `owner = {by:?}` under `[suite]`"))
    })?;
    if *owner != by {
        return Err(Error::new(format!("the suite's owner is `{owner}`, and not `{by}`")).help(
            "anyone may propose, and the owner decides; if that is you, say so with `--by`",
        ));
    }
    if reason.is_empty() {
        return Err(Error::new("a decision needs a reason").help("say why with `--reason`"));
    }
    let revision = suite.lock.as_ref().map(|lock| lock.revision);
    let decision = |id: &String| Decision {
        action,
        subject: id.clone(),
        by: by.clone(),
        date: today(),
        reason: reason.into(),
        revision,
    };
    Ok(BTreeSet::from_iter(ids).into_iter().map(decision).collect())
}

/// The candidates that `decisions` are about, if those can still be made.
fn undecided(suite: &Suite, decisions: &[Decision]) -> Result<Vec<Listed>> {
    let all = listed(&suite.folder)?;
    let find = |Decision { subject: id, action, .. }: &Decision| {
        let found = all.iter().find(|listed| listed.id == *id);
        let found = found.ok_or_else(|| {
            Error::unknown("candidate", id, all.iter().map(|listed| listed.id.as_str()))
        })?;
        match found
            .decision
            .as_ref()
            .filter(|earlier| earlier.action == *action || earlier.action == Action::Accept)
        {
            None => Ok(found.clone()),
            Some(Decision { action: earlier, by, date, .. }) => {
                let error = Error::new(format!(
                    "candidate `{id}` was {} by {by} on {date}",
                    earlier.done()
                ));
                Err(if earlier == action {
                    error
                } else {
                    error.help("`gradebox retire` takes its case out again")
                })
            }
        }
    };
    decisions.iter().map(find).collect()
}
