//! Turns a graded output into a reward, so that a policy gains nothing by breaking a grader.

use std::collections::BTreeMap;

use gradebox_core::{Error, Hint, Result};
use gradebox_record::{Attempt, Status};
use gradebox_suite::Lock;

use super::scripts::ForeignScript;

/// The worst reward of a script that may return any number. The lowest seen so far would not do, since
/// an error may come before the worst answer, or on another replica.
const LOWEST: f64 = -1e6;

/// How results become rewards. The defaults are those of Python's `gradebox.Reward`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RewardRules {
    /// The reward when a grader crashed, hung or gave up. By default, the worst that an output can get.
    pub on_error: Option<f64>,
    /// What stands in for the score of a grader that could not tell. By default, its worst.
    pub on_abstain: Option<f64>,
    /// Whether the reward is 1 for a pass and 0 for a fail, instead of the score.
    pub binary: bool,
}

pub(super) struct RewardPolicy {
    rules: RewardRules,
    weights: BTreeMap<String, f64>,
    scripts: BTreeMap<String, ForeignScript>,
    worst: f64,
}

/// Returns `Pass` or `Fail` if every grader gave one of those, and otherwise why there is no verdict.
pub(super) fn outcome(attempt: &Attempt) -> Status {
    let has = |status| attempt.grades.values().any(|grade| grade.status == status);
    if has(Status::Error) {
        Status::Error
    } else if has(Status::Abstain) || attempt.score.is_none() {
        Status::Abstain
    } else if attempt.status == Status::Pass {
        Status::Pass
    } else {
        Status::Fail
    }
}

impl RewardPolicy {
    pub(super) fn new(
        rules: RewardRules,
        lock: &Lock,
        scripts: BTreeMap<String, ForeignScript>,
    ) -> Self {
        let weights = lock.graders.iter().map(|(name, grader)| (name.clone(), grader.rules.weight));
        let weights: BTreeMap<_, _> = weights.collect();
        let weighted = scripts.iter().filter(|(name, _)| weights[*name] > 0.0);
        let lowest = weighted.map(|(_, script)| script.lowest.unwrap_or(LOWEST)).reduce(f64::min);
        let worst = match lowest {
            Some(lowest) if !rules.binary => rules.on_error.unwrap_or(lowest).min(0.0),
            _ => 0.0,
        };
        Self { rules, weights, scripts, worst }
    }

    pub(super) fn on_error(&self) -> f64 {
        self.rules.on_error.unwrap_or(self.worst)
    }

    pub(super) fn reward(&self, attempt: &Attempt) -> Result<f64> {
        let RewardRules { on_abstain, binary, .. } = self.rules;
        match outcome(attempt) {
            Status::Error => Ok(self.on_error()),
            Status::Abstain if binary && attempt.status == Status::Abstain => {
                Ok(on_abstain.unwrap_or(self.worst))
            }
            _ if binary => Ok(f64::from(attempt.status == Status::Pass)),
            Status::Abstain => self.weighted_mean(attempt, on_abstain),
            Status::Pass | Status::Fail => self.weighted_mean(attempt, None),
        }
    }

    /// A grader that abstained gets `stand_in`, or else the worst that it could have given.
    fn weighted_mean(&self, attempt: &Attempt, stand_in: Option<f64>) -> Result<f64> {
        let (mut total, mut weights) = (0.0, 0.0);
        for (name, grade) in attempt.grades.iter().filter(|(name, _)| self.weights[*name] > 0.0) {
            let number = match (grade.score, stand_in, self.scripts.get(name)) {
                (None, Some(stand_in), _) => stand_in,
                (score, _, None) => score.unwrap_or(0.0),
                (Some(score), _, Some(script)) if grade.usage.is_some() => {
                    self.not_below_worst(name, script.returned(name, score, grade)?)?
                }
                // The host gives an overlong output a 0, which may beat a wrong answer.
                _ => return Ok(self.worst),
            };
            total += self.weights[name] * number;
            weights += self.weights[name];
        }
        Ok(if weights > 0.0 { total / weights } else { stand_in.unwrap_or(self.worst) })
    }

    fn not_below_worst(&self, name: &str, number: f64) -> Result<f64> {
        if number < self.worst && self.rules.on_error.is_none() {
            let message = format!(
                "grader `{name}` returned {number}, and an error would get more: {}",
                self.worst
            );
            return Err(Error::new(message).hint(Hint::OnError));
        }
        Ok(number)
    }
}
