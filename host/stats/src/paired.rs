use crate::spread::{PARTS, Sums};
use crate::{Mean, power, search, sign_flip};

/// One case in both runs: the share of its trials that passed (or its mean score), each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    /// In the first run.
    pub before: f64,
    /// In the second.
    pub after: f64,
}

/// How two runs differ over the cases they share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// How many cases there are.
    pub cases: u64,
    /// Their mean in the first run.
    pub before: f64,
    /// Their mean in the second.
    pub after: f64,
    /// The mean over cases of `after - before`.
    pub difference: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
    /// Two-sided, and never 0.
    pub p_value: f64,
    /// What gave the p-value.
    pub test: Test,
    /// The smallest true difference that this many cases would find with 80% power at 5%. None if
    /// not even 1.0.
    pub detectable: Option<f64>,
}

/// A test of whether two runs differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// McNemar's exact test: every cluster is one case, with values of 0 or 1.
    McNemar,
    /// A permutation test that flips the signs of the clusters' changes.
    SignFlip,
}

/// Independent clusters of cases, each in two runs.
#[derive(Clone, Debug, Default)]
pub struct Paired {
    sums: Sums,
    /// The summed difference of each cluster that has one, in [`PARTS`].
    changes: Vec<i128>,
    before: Mean,
    after: Mean,
    beyond_mcnemar: bool,
}

impl Paired {
    /// Adds cases that are not independent of each other (variants of one parent); usually just one.
    /// A value outside 0 to 1 counts as the nearer end, and NaN as 0.
    pub fn add(&mut self, cluster: &[Pair]) {
        if cluster.is_empty() {
            return;
        }
        let mut change = 0_i128;
        for pair in cluster {
            self.before.add(pair.before);
            self.after.add(pair.after);
            let [before, after] =
                [pair.before, pair.after].map(|it| (it.clamp(0.0, 1.0) * PARTS).round() as i64);
            let binary = before % PARTS as i64 == 0 && after % PARTS as i64 == 0;
            self.beyond_mcnemar |= cluster.len() > 1 || !binary;
            change += i128::from(after - before);
        }
        self.sums.add(cluster.len(), change);
        if change != 0 {
            self.changes.push(change);
        }
    }

    /// None if there are no cases.
    pub fn difference(&self) -> Option<Difference> {
        let spread = self.sums.spread()?;
        let test = if self.beyond_mcnemar { Test::SignFlip } else { Test::McNemar };
        Some(Difference {
            cases: spread.cases as u64,
            before: self.before.get()?,
            after: self.after.get()?,
            difference: spread.estimate,
            interval: spread.interval(1.0),
            p_value: sign_flip::p_value(&self.changes),
            test,
            detectable: power::detectable(&spread, test),
        })
    }

    /// The interval of [`Self::difference`], without the cost of its test.
    pub fn interval(&self) -> Option<[f64; 2]> {
        Some(self.sums.spread()?.interval(1.0))
    }

    /// About how many cases in all, at the difference and spread seen, would put the interval wholly
    /// on one side of `bar`. None if none would (the estimate is at the bar).
    pub fn cases_to_tell(&self, bar: f64) -> Option<u64> {
        let spread = self.sums.spread()?;
        let growth = search::growth_to_tell(spread.estimate, bar, |by| spread.interval(by))?;
        Some((growth * spread.cases).ceil() as u64)
    }
}
