//! From what the sandbox returns to what is stored.

use gradebox_sandbox::{self as sandbox, Decision, FailureKind, Outcome, Verdict};

use crate::{ErrorKind, Evidence, Grade, GradeError, Json, Status, Usage};

pub(super) fn grade(outcome: Outcome<Verdict>, fuel_limit: u64) -> Grade {
    let grade = match outcome.result {
        Ok(verdict) => Grade {
            answer: verdict.answer,
            metrics: verdict.metrics,
            evidence: verdict.evidence.into_iter().map(evidence).collect(),
            ..Grade::new(status(verdict.decision), verdict.score, verdict.reason)
        },
        Err(failure) => {
            Grade::error(GradeError { kind: kind(failure.kind), message: failure.message })
        }
    };
    let usage = Usage { fuel: outcome.usage.fuel, fuel_limit, memory: outcome.usage.memory };
    Grade { log: outcome.log, usage: Some(usage), ..grade }
}

/// A generator's outcome: a pass and the case, or else an error.
pub(crate) fn generated(outcome: Outcome<String>, fuel_limit: u64) -> (Grade, Option<Json>) {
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
    (grade(Outcome { result, log, usage, unanswered }, fuel_limit), case.ok())
}

fn status(decision: Decision) -> Status {
    match decision {
        Decision::Pass => Status::Pass,
        Decision::Fail => Status::Fail,
        Decision::Abstain => Status::Abstain,
    }
}

fn kind(kind: FailureKind) -> ErrorKind {
    match kind {
        FailureKind::Grader => ErrorKind::Grader,
        FailureKind::Trap => ErrorKind::Trap,
        FailureKind::Fuel => ErrorKind::Fuel,
        FailureKind::Memory => ErrorKind::Memory,
        FailureKind::Stack => ErrorKind::Stack,
        FailureKind::Denied => ErrorKind::Denied,
        FailureKind::Verdict => ErrorKind::Verdict,
        FailureKind::Timeout => ErrorKind::Timeout,
        FailureKind::Judge => ErrorKind::Judge,
    }
}

fn evidence(evidence: sandbox::Evidence) -> Evidence {
    match evidence {
        sandbox::Evidence::Output(range) => Evidence::Output([range.start, range.end]),
        sandbox::Evidence::Message(index) => Evidence::Message(index),
        sandbox::Evidence::SuiteFile(path) => Evidence::SuiteFile(path),
        sandbox::Evidence::WorkspaceFile(path) => Evidence::WorkspaceFile(path),
    }
}
