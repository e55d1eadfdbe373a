//! The rules that need one run alone.

use std::collections::BTreeMap;

use gradebox_stats::Clusters;
use gradebox_suite::{Gate, Share, TagGate};

use super::{Rule, Ruling};
use crate::tally::Totals;
use crate::{Cases, Counts, Lock, Result, Run, Status};

pub(super) fn on_rates(gate: &Gate, totals: &Totals, cases: &Cases) -> Vec<Rule> {
    let summary = &totals.summary;
    let overall =
        TagGate { min_pass_rate: gate.min_pass_rate, min_lower_bound: gate.min_lower_bound };
    let mut rules = bars("", overall, &summary.totals, &totals.clusters, cases.len());
    // A change must not be able to meet a rule by removing the cases that it is about.
    let untagged =
        |rule: String, tag| Rule::new(rule, Ruling::Fail, format!("no case has the tag `{tag}`"));
    for (tag, bar) in &gate.tags {
        let tagged = (0..cases.len())
            .filter(|position| cases.slices(*position).any(|own| own == tag))
            .count();
        match summary.tags.get(tag) {
            Some(counts) => rules.extend(bars(
                &format!("tags.{tag}."),
                *bar,
                counts,
                &totals.tag_clusters[tag],
                tagged,
            )),
            None => rules.push(untagged(format!("tags.{tag}"), tag)),
        }
    }
    rules.extend(gate.must_pass.iter().map(|tag| {
        match (format!("must_pass.{tag}"), summary.tags.get(tag)) {
            (rule, Some(Counts { pass, trials, .. })) => {
                Rule::met_if(pass == trials, rule, format!("{pass} of {trials} trials pass"))
            }
            (rule, None) => untagged(rule, tag),
        }
    }));
    rules
}

fn bars(
    prefix: &str,
    bars: TagGate,
    counts: &Counts,
    clusters: &Clusters,
    cases: usize,
) -> Vec<Rule> {
    let (rate, interval) = (counts.pass_rate.unwrap_or(0.0), counts.interval.unwrap_or([0.0, 1.0]));
    let on_estimate = bars.min_pass_rate.map(|Share(bar)| {
        let message =
            format!("the pass rate is {}, and must be at least {}", percent(rate), percent(bar));
        Rule::met_if(rate >= bar, format!("{prefix}min_pass_rate"), message)
    });
    let on_bound = bars.min_lower_bound.map(|Share(bar)| {
        let [rate_text, low, high, bar_text] = [rate, interval[0], interval[1], bar].map(percent);
        let message = format!("the pass rate is {rate_text} ({low} to {high}), and all of that must be at least {bar_text}");
        let needed = || clusters.growth_to_tell(bar).map(|growth| (growth * cases as f64).ceil() as u64);
        Rule::on_interval(&format!("{prefix}min_lower_bound"), interval, bar, message, needed)
    });
    on_estimate.into_iter().chain(on_bound).collect()
}

/// A fail outranks an error and an abstention, so the grades are counted too.
pub(super) fn on_undecided(gate: &Gate, run: &Run) -> Result<Vec<Rule>> {
    let limits = [
        ("max_errors", gate.max_errors, Status::Error, "an error"),
        ("max_abstentions", gate.max_abstentions, Status::Abstain, "an abstention"),
    ];
    let mut rules = Vec::new();
    for (rule, most, status, noun) in limits {
        let Some(most) = most else { continue };
        let mut count = 0;
        for attempt in run.results()? {
            let attempt = attempt?;
            count += u64::from(
                attempt.status == status
                    || attempt.grades.values().any(|grade| grade.status == status),
            );
        }
        rules.push(Rule::met_if(
            count <= most,
            rule,
            format!("{count} trials have {noun}, and at most {most} may"),
        ));
    }
    Ok(rules)
}

pub(super) fn on_judges(gate: &Gate, lock: &Lock, agreements: &BTreeMap<String, f64>) -> Vec<Rule> {
    const RULE: &str = "min_judge_agreement";
    let Some(Share(bar)) = gate.min_judge_agreement else { return Vec::new() };
    if lock.judges().next().is_none() {
        return vec![Rule::new(RULE, Ruling::Skipped, "no grader has a judge".into())];
    }
    let judged = lock.graders.iter().filter(|(_, grader)| grader.rules.grant.judge.is_some());
    let rule = |(name, _)| match (format!("{RULE}.{name}"), agreements.get(name)) {
        (rule, Some(&share)) => Rule::met_if(
            share >= bar,
            rule,
            format!(
                "it agrees with {} of the labels, and must with {}",
                percent(share),
                percent(bar)
            ),
        ),
        (rule, None) => Rule::new(
            rule,
            Ruling::Fail,
            format!(
                "it has no current calibration; `gradebox check --outputs RUN --labels FILE --grader {name}` makes one"
            ),
        ),
    };
    judged.map(rule).collect()
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
