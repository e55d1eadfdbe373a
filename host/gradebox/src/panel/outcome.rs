//! From what the sandbox returns to what is stored.

use gradebox_sandbox::{self as sandbox, Decision, FailureKind, Outcome, Verdict};

use crate::{Error, ErrorKind, Evidence, Grade, GradeError, Halt, Json, Result, Status, Usage};

pub(crate) fn shortage(message: String) -> Error {
    Error::new(message)
        .halting(Halt::Shortage)
        .help("ask for fewer `--jobs`, or raise the limit that `ulimit` sets")
}

pub(super) fn grade(outcome: Outcome<Verdict>, fuel_limit: u64) -> Result<Grade> {
    let grade = match outcome.result {
        Ok(verdict) => Grade {
            answer: verdict.answer,
            metrics: verdict.metrics,
            evidence: verdict.evidence.into_iter().map(evidence).collect(),
            ..Grade::new(status(verdict.decision), verdict.score, verdict.reason)
        },
        Err(failure) => match kind(failure.kind) {
            Some(kind) => Grade::error(GradeError { kind, message: failure.message }),
            None => return Err(shortage(failure.message)),
        },
    };
    let sandbox::Usage { fuel, memory, overflowed } = outcome.usage;
    Ok(Grade {
        log: outcome.log,
        usage: Some(Usage { fuel, fuel_limit, memory, overflowed }),
        ..grade
    })
}

/// A generator's outcome: a pass and the case, or else an error.
pub(crate) fn generated(
    outcome: Outcome<String>,
    fuel_limit: u64,
) -> Result<(Grade, Option<Json>)> {
    let Outcome { result, log, usage, unanswered } = outcome;
    let case = result.and_then(|text| {
        Json::parse(&text).ok().filter(|case| case.fields().contains_key("input")).ok_or_else(
            || sandbox::Failure {
                kind: FailureKind::Verdict,
                message: format!(
                    "the generator gave `{:.200}`, and a case is a JSON object with an `input`",
                    text.trim()
                ),
            },
        )
    });
    let result = case.clone().map(|_| Verdict {
        decision: Decision::Pass,
        score: None,
        reason: String::new(),
        answer: None,
        metrics: Default::default(),
        evidence: Vec::new(),
    });
    Ok((grade(Outcome { result, log, usage, unanswered }, fuel_limit)?, case.ok()))
}

fn status(decision: Decision) -> Status {
    match decision {
        Decision::Pass => Status::Pass,
        Decision::Fail => Status::Fail,
        Decision::Abstain => Status::Abstain,
    }
}

fn kind(kind: FailureKind) -> Option<ErrorKind> {
    Some(match kind {
        FailureKind::Grader => ErrorKind::Grader,
        FailureKind::Trap => ErrorKind::Trap,
        FailureKind::Fuel => ErrorKind::Fuel,
        FailureKind::Memory => ErrorKind::Memory,
        FailureKind::Stack => ErrorKind::Stack,
        FailureKind::Denied => ErrorKind::Denied,
        FailureKind::Verdict => ErrorKind::Verdict,
        FailureKind::Timeout => ErrorKind::Timeout,
        FailureKind::Judge => ErrorKind::Judge,
        FailureKind::Shortage => return None,
    })
}

fn evidence(evidence: sandbox::Evidence) -> Evidence {
    match evidence {
        sandbox::Evidence::Output(range) => Evidence::Output([range.start, range.end]),
        sandbox::Evidence::Message(index) => Evidence::Message(index),
        sandbox::Evidence::SuiteFile(path) => Evidence::SuiteFile(path),
        sandbox::Evidence::WorkspaceFile(path) => Evidence::WorkspaceFile(path),
    }
}
