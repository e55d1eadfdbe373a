//! A suite's graders, ready to grade.

mod audition;
mod load;
pub(crate) mod outcome;
pub(crate) mod seat;

use std::collections::BTreeMap;

use gradebox_suite::{Blobs, Cases, Lock, Response, nearest};

pub(crate) use self::audition::Audition;
pub(crate) use self::load::Ingredients;
use self::seat::Seat;
use crate::{Attempt, Case, Error, ErrorKind, Grade, GradeError, Result, Status};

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
    /// Grades `response`, whose workspace's content is in `blobs`.
    pub(crate) fn grade(
        &self,
        case: &Case,
        trial: u32,
        response: Response,
        blobs: &Blobs,
    ) -> Attempt {
        let refusal = match &response.failure {
            Some(failure) => Some(format!("the target failed: {failure}")),
            None => (response.output.len() > MAX_OUTPUT)
                .then(|| "the output is longer than 16 MiB".into()),
        };
        let grades = self.each(case, |seat| match &refusal {
            Some(reason) => Grade::new(Status::Fail, Some(0.0), reason.clone()),
            None => seat.grade(case, &response, blobs),
        });
        let (status, score) = self.combine(&grades);
        let Response { output, transcript, workspace, failure } = response;
        let (case, output) = (case.id.clone(), Some(output));
        Attempt {
            case,
            trial,
            attempt: 0,
            status,
            score,
            error: None,
            output,
            transcript,
            workspace,
            failure,
            grades,
        }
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

    /// The result of a case that has no output.
    pub(crate) fn missing(&self, case: &Case) -> Attempt {
        let error =
            GradeError { kind: ErrorKind::Missing, message: "the case has no output".into() };
        Attempt {
            case: case.id.clone(),
            trial: 0,
            attempt: 0,
            status: Status::Error,
            score: None,
            output: None,
            transcript: Vec::new(),
            workspace: None,
            failure: None,
            grades: self.each(case, |_| Grade::error(error.clone())),
            error: Some(error),
        }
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

    fn each(&self, case: &Case, grade: impl Fn(&Seat) -> Grade) -> BTreeMap<String, Grade> {
        let seats = self.seats.iter().filter(|seat| seat.rules.applies_to(case));
        seats.map(|seat| (seat.name.clone(), grade(seat))).collect()
    }
}
