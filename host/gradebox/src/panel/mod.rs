//! A suite's graders, ready to grade.

mod audition;
mod load;
pub(crate) mod outcome;
pub(crate) mod seat;

use std::collections::BTreeMap;

use gradebox_suite::{Blobs, Cases, Lock, nearest};

pub(crate) use self::audition::Audition;
pub(crate) use self::load::Ingredients;
use self::seat::Seat;
use crate::answer::Answer;
use crate::judge::Answerer;
use crate::{Attempt, Case, Error, Grade, Result, Status};

/// A longer output fails ungraded. It could only run a grader out of memory, and so turn a fail
/// into an error.
const MAX_OUTPUT: usize = 16 << 20;

/// One revision of a suite, loaded.
pub(crate) struct Panel {
    pub(crate) lock: Lock,
    pub(crate) cases: Cases,
    /// What a run folder needs beside the lock and the cases: plugins and granted files.
    pub(crate) blobs: Blobs,
    seats: Vec<Seat>,
}

impl Panel {
    /// Grades `answer`, whose workspace's content is in `blobs`. Only `judges` can make it fail.
    pub(crate) fn grade(
        &self,
        case: &Case,
        answer: Answer,
        blobs: &Blobs,
        judges: Answerer<'_>,
    ) -> Result<Attempt> {
        let Answer { case: id, trial, attempt, response, spend, .. } = answer;
        let fail = |reason| Ok(Grade::new(Status::Fail, Some(0.0), reason));
        let grade = |seat: &Seat| match &response {
            Err(error) => Ok(Grade::error(error.clone())),
            Ok(response) => match &response.failure {
                Some(failure) => fail(format!("the target failed: {failure}")),
                None if response.output.len() > MAX_OUTPUT => {
                    fail("the output is longer than 16 MiB".into())
                }
                None => seat.grade(case, response, blobs, judges),
            },
        };
        let seats = self.seats.iter().filter(|seat| seat.rules.applies_to(case));
        let grades =
            seats.map(|seat| Ok((seat.name.clone(), grade(seat)?))).collect::<Result<_>>()?;
        let (status, score) =
            if response.is_ok() { self.combine(&grades) } else { (Status::Error, None) };
        let error = response.as_ref().err().cloned();
        let response = response.unwrap_or_default();
        Ok(Attempt {
            case: id,
            trial,
            attempt,
            status,
            score,
            output: error.is_none().then_some(response.output),
            error,
            transcript: response.transcript,
            workspace: response.workspace,
            failure: response.failure,
            target: spend,
            grades,
        })
    }

    /// Whether a grader that has a judge grades `case`.
    pub(crate) fn is_judged(&self, case: &Case) -> bool {
        self.seats
            .iter()
            .any(|seat| seat.rules.grant.judge.is_some() && seat.rules.applies_to(case))
    }

    /// Where among the cases the one that an output names is.
    pub(crate) fn position(&self, id: &str) -> Result<usize> {
        self.cases.position(id).ok_or_else(|| {
            let ids = || self.cases.iter().map(|case| case.id.as_str());
            Error::unknown("case", id, []).help(match nearest(id, ids()) {
                Some(id) => format!("the nearest id in the suite is `{id}`"),
                None => format!(
                    "`case` is the id of one of the suite's cases, such as `{}`",
                    ids().next().unwrap_or_default()
                ),
            })
        })
    }

    /// An attempt's status and score.
    pub(crate) fn combine(&self, grades: &BTreeMap<String, Grade>) -> (Status, Option<f64>) {
        let (mut status, mut broken, mut sum, mut weights) = (None, false, 0.0, 0.0);
        for (seat, grade) in
            self.seats.iter().filter_map(|seat| Some((seat, grades.get(&seat.name)?)))
        {
            status = status.max(seat.rules.required.then_some(grade.status));
            broken |= grade.status == Status::Error;
            if let Some(score) = grade.score {
                sum += seat.rules.weight * score;
                weights += seat.rules.weight;
            }
        }
        (status.unwrap_or(Status::Abstain), (!broken && weights > 0.0).then(|| sum / weights))
    }
}
