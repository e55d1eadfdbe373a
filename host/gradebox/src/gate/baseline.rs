//! The rule that needs an earlier run.

use std::path::Path;

use gradebox_stats::Pair;
use gradebox_suite::{Gate, Share};

use super::{Rule, Ruling, refuse_unfit};
use crate::compare::{Line, Pairs, Table};
use crate::locking::describe;
use crate::{Error, Lock, Result, Run};

const RULE: &str = "max_drop";

pub(super) fn rule(gate: &Gate, run: &Run, baseline: Option<&Path>) -> Result<Option<Rule>> {
    let (Share(most), baseline) = match (gate.max_drop, baseline) {
        (None, None) => return Ok(None),
        (Some(_), None) => {
            return Ok(Some(Rule::new(RULE, Ruling::Skipped, "there is no `--baseline`".into())));
        }
        (None, Some(_)) => {
            return Err(Error::new("there is a baseline, but the policy has no `max_drop`")
                .help("add one, such as `max_drop = 0.02`"));
        }
        (Some(most), Some(baseline)) => (most, Run::open(baseline)?),
    };
    refuse_unfit(&baseline, "baseline")?;
    let [before, after] = Table::read_both([&baseline, run])?;
    refuse_other_grading(&before.lock, &after.lock)?;

    let (lines, families) = (after.lines_since(&before), after.cases.families());
    let judge = |rate_before: fn(Line, Line) -> f64| {
        let pair = |position: usize| {
            lines[position].map(|(a, b)| Pair { before: rate_before(a, b), after: b.rate() })
        };
        let pairs = Pairs::of(&families, pair);
        let effect = pairs.effect().ok_or_else(|| Error::new("the baseline has no results"))?;
        let [change, low, high] =
            [effect.difference, effect.interval[0], effect.interval[1]].map(|share| share * 100.0);
        let message = format!(
            "the pass rate moved by {change:+.1} points ({low:+.1} to {high:+.1}) over {} cases, and may drop by {:.1}",
            effect.cases,
            most * 100.0
        );
        Ok::<_, Error>(Rule::on_interval(RULE, effect.interval, -most, message, || {
            pairs.paired.cases_to_tell(-most)
        }))
    };
    let rule = judge(|before, _| before.rate())?;
    // An outage in the baseline must not lower the bar.
    if rule.status == Ruling::Pass && judge(Line::had_errors_passed)?.status != Ruling::Pass {
        let message = format!(
            "{}; but errors in the baseline could hide a larger drop, so resume or repeat it",
            rule.message
        );
        return Ok(Some(Rule::new(RULE, Ruling::Inconclusive, message)));
    }
    Ok(Some(rule))
}

/// Cases may have been added, since that hides nothing.
fn refuse_other_grading(before: &Lock, after: &Lock) -> Result<()> {
    let mut changes = before.grading_changes(after);
    changes.extend(
        before
            .changes(after)
            .into_iter()
            .filter(|change| change.kind == "case" && change.change != "added"),
    );
    if changes.is_empty() {
        return Ok(());
    }
    Err(Error {
        notes: describe(&changes),
        ..Error::new("the baseline was graded differently; since then:")
    }
    .help("`gradebox grade SUITE BASELINE` grades its outputs again with the suite as it is now"))
}
