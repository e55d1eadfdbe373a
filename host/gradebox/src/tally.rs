//! Adds up results as they stream past, keeping a few bytes of each. Their order cannot matter.

use std::collections::{BTreeMap, HashMap};

use gradebox_stats::{Cluster, Clusters, Mean};
use gradebox_suite::Hasher;

use crate::{
    Attempt, Case, Cases, Counts, Digest, ErrorKind, Grade, GraderSummary, Lock, Peak, Status,
    Summary,
};

pub(crate) struct Tally<'a> {
    cases: &'a Cases,
    revision: Digest,
    /// The line on which each case and trial was first seen.
    seen: HashMap<(u32, u32), usize>,
    digests: Vec<Digest>,
    totals: Sums,
    by_case: Vec<Cluster>,
    tags: BTreeMap<&'a str, Sums>,
    graders: BTreeMap<&'a str, GraderSums>,
    error_kinds: BTreeMap<ErrorKind, u64>,
}

#[derive(Default)]
struct Sums {
    counts: Counts,
    score: Mean,
}

struct GraderSums {
    sums: Sums,
    by_case: Vec<Cluster>,
    fuel: Option<Peak>,
    memory: Option<u64>,
    memory_limit: u64,
}

impl<'a> Tally<'a> {
    pub(crate) fn new(lock: &'a Lock, cases: &'a Cases) -> Self {
        let by_case = vec![Cluster::default(); cases.len()];
        let graders = lock.graders.iter().map(|(name, grader)| {
            let (by_case, memory_limit) = (by_case.clone(), grader.rules.limits.memory);
            (
                name.as_str(),
                GraderSums {
                    sums: Sums::default(),
                    by_case,
                    fuel: None,
                    memory: None,
                    memory_limit,
                },
            )
        });
        Self {
            cases,
            revision: lock.revision,
            seen: HashMap::new(),
            digests: Vec::new(),
            totals: Sums::default(),
            tags: BTreeMap::new(),
            graders: graders.collect(),
            error_kinds: BTreeMap::new(),
            by_case,
        }
    }

    /// Counts an attempt at the case at `position`. If that trial has been seen, gives its line.
    pub(crate) fn add(
        &mut self,
        position: usize,
        attempt: &Attempt,
        digest: Digest,
        line: usize,
    ) -> Result<(), usize> {
        if let Some(first) = self.seen.insert((position as u32, attempt.trial), line) {
            return Err(first);
        }
        self.digests.push(digest);
        self.totals.add(attempt.status, attempt.score);
        add_trial(&mut self.by_case[position], attempt.status);
        for tag in &self.cases[position].tags {
            self.tags.entry(tag).or_default().add(attempt.status, attempt.score);
        }
        for (name, grade) in &attempt.grades {
            if let Some(grader) = self.graders.get_mut(name.as_str()) {
                grader.add(position, grade);
            }
            if let Some(error) = &grade.error {
                *self.error_kinds.entry(error.kind).or_default() += 1;
            }
        }
        Ok(())
    }

    /// The cases that have no result yet, with their positions.
    pub(crate) fn ungraded(&self) -> Vec<(usize, &'a Case)> {
        self.cases
            .iter()
            .enumerate()
            .filter(|(position, _)| self.by_case[*position].trials == 0)
            .collect()
    }

    /// The fewest and most trials of the cases that have any, if those differ.
    pub(crate) fn uneven_trials(&self) -> Option<(u32, u32)> {
        let trials = || self.by_case.iter().map(|case| case.trials).filter(|trials| *trials > 0);
        trials().min().zip(trials().max()).filter(|(fewest, most)| fewest != most)
    }

    /// The summary, and the result digest.
    pub(crate) fn finish(mut self) -> (Summary, Digest) {
        self.digests.sort_unstable();
        let start = Hasher::labelled("gradebox results 1").field(self.revision);
        let digest = self.digests.iter().fold(start, Hasher::field).finish();

        let mut by_tag = BTreeMap::<&str, Clusters>::new();
        for (case, cluster) in self.cases.iter().zip(&self.by_case) {
            case.tags.iter().for_each(|tag| by_tag.entry(tag).or_default().add(*cluster));
        }
        let clusters: Clusters = self.by_case.iter().copied().collect();
        let by_k = |rates: Vec<f64>| {
            if rates.len() > 1 { (1..).zip(rates).collect() } else { BTreeMap::new() }
        };
        let ungraded_cases = self.ungraded().len();
        let summary = Summary {
            cases: self.cases.len() - ungraded_cases,
            ungraded_cases,
            totals: self.totals.finish(&clusters),
            pass_at_k: by_k(clusters.pass_at_k()),
            pass_hat_k: by_k(clusters.pass_hat_k()),
            error_kinds: self.error_kinds,
            graders: self
                .graders
                .into_iter()
                .map(|(name, sums)| (name.into(), sums.finish()))
                .collect(),
            tags: self
                .tags
                .into_iter()
                .map(|(tag, sums)| (tag.into(), sums.finish(&by_tag[tag])))
                .collect(),
        };
        (summary, digest)
    }
}

fn add_trial(cluster: &mut Cluster, status: Status) {
    cluster.trials += 1;
    cluster.passes += u32::from(status == Status::Pass);
}

impl Sums {
    fn add(&mut self, status: Status, score: Option<f64>) {
        self.counts.trials += 1;
        *match status {
            Status::Pass => &mut self.counts.pass,
            Status::Fail => &mut self.counts.fail,
            Status::Abstain => &mut self.counts.abstain,
            Status::Error => &mut self.counts.error,
        } += 1;
        self.counts.scored += u64::from(score.is_some());
        score.into_iter().for_each(|score| self.score.add(score));
    }

    fn finish(self, clusters: &Clusters) -> Counts {
        let Counts { trials, pass, fail, .. } = self.counts;
        let rate = |count: u64| (trials > 0).then(|| count as f64 / trials as f64);
        Counts {
            pass_rate: rate(pass),
            pass_rate_max: rate(trials - fail),
            interval: clusters.interval(),
            score: self.score.get(),
            ..self.counts
        }
    }
}

impl GraderSums {
    fn add(&mut self, position: usize, grade: &Grade) {
        self.sums.add(grade.status, grade.score);
        add_trial(&mut self.by_case[position], grade.status);
        let Some(usage) = grade.usage else { return };
        let fuel = Peak { used: usage.fuel, limit: usage.fuel_limit };
        let rank = |peak: Peak| (peak.share(), peak.used, peak.limit);
        if self.fuel.is_none_or(|most| rank(most) < rank(fuel)) {
            self.fuel = Some(fuel);
        }
        self.memory = self.memory.max(Some(usage.memory));
    }

    fn finish(self) -> GraderSummary {
        GraderSummary {
            counts: self.sums.finish(&self.by_case.into_iter().collect()),
            fuel: self.fuel,
            memory: self.memory.map(|used| Peak { used, limit: self.memory_limit }),
        }
    }
}
