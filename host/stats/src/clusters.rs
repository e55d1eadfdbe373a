use std::collections::BTreeMap;

use crate::search;

/// The normal quantile for a two-sided 95% interval.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// Trials that are not independent of each other, such as those of one case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cluster {
    /// How many there were.
    pub trials: u32,
    /// How many of them passed.
    pub passes: u32,
}

/// Independent clusters. Those with no trials are left out.
#[derive(Clone, Debug, Default)]
pub struct Clusters {
    /// How many there are of each kind.
    counts: BTreeMap<Cluster, u64>,
}

impl FromIterator<Cluster> for Clusters {
    fn from_iter<I: IntoIterator<Item = Cluster>>(clusters: I) -> Self {
        let mut all = Self::default();
        clusters.into_iter().for_each(|cluster| all.add(cluster));
        all
    }
}

impl Clusters {
    /// Adds one.
    pub fn add(&mut self, cluster: Cluster) {
        if cluster.trials > 0 {
            *self.counts.entry(cluster).or_default() += 1;
        }
    }

    /// Wilson's 95% interval for the pass rate over all trials. The number of trials is replaced by
    /// the number of independent ones that would be as precise, so repeats do not narrow it unduly.
    pub fn interval(&self) -> Option<[f64; 2]> {
        Some(wilson(self.rate()?, self.effective_trials(1.0)))
    }

    /// About how many times as many clusters, at the rate seen, would put [`Self::interval`] wholly
    /// on one side of `bar`. None if none would (the rate is at the bar).
    pub fn growth_to_tell(&self, bar: f64) -> Option<f64> {
        let rate = self.rate()?;
        search::growth_to_tell(rate, bar, |growth| wilson(rate, self.effective_trials(growth)))
    }

    fn rate(&self) -> Option<f64> {
        (!self.counts.is_empty())
            .then(|| self.sum(|_, passes| passes) / self.sum(|trials, _| trials))
    }

    /// How many independent trials would be as precise as `growth` times these clusters.
    fn effective_trials(&self, growth: f64) -> f64 {
        let trials = self.sum(|trials, _| trials);
        let rate = self.sum(|_, passes| passes) / trials;
        let clusters = self.sum(|_, _| 1.0);
        let squares =
            self.sum(|trials, passes| (passes - rate * trials) * (passes - rate * trials));
        let variance = squares / (trials * trials) * clusters / (clusters - 1.0);
        // What is left if the trials of a cluster always agree. It is also all that can be assumed
        // when the data show no spread.
        let least = (trials * trials / self.sum(|trials, _| trials * trials)).min(trials);
        let effective = Some(rate * (1.0 - rate) / variance).filter(|size| size.is_finite());
        growth * effective.map_or(least, |size| size.clamp(least, trials))
    }

    /// For k from 1 to the fewest trials of any cluster, the unbiased estimate of the chance that at
    /// least one of k trials passes.
    pub fn pass_at_k(&self) -> Vec<f64> {
        let none_pass = self.all_among(|cluster| cluster.trials - cluster.passes);
        none_pass.into_iter().map(|chance| 1.0 - chance).collect()
    }

    /// Like [`Self::pass_at_k`], for the chance that all k pass.
    pub fn pass_hat_k(&self) -> Vec<f64> {
        self.all_among(|cluster| cluster.passes)
    }

    /// The mean chance that k trials, drawn without replacement, are all among `some` of them.
    fn all_among(&self, some: impl Fn(&Cluster) -> u32) -> Vec<f64> {
        let most = self.counts.keys().map(|cluster| cluster.trials).min().unwrap_or(0);
        let mut sums = vec![0.0; most as usize];
        for (cluster, count) in &self.counts {
            let mut chance = 1.0;
            for (drawn, sum) in (0..).zip(&mut sums) {
                chance *= f64::from(some(cluster).saturating_sub(drawn))
                    / f64::from(cluster.trials - drawn);
                *sum += chance * *count as f64;
            }
        }
        let clusters = self.sum(|_, _| 1.0);
        sums.into_iter().map(|sum| sum / clusters).collect()
    }

    fn sum(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        let terms = self.counts.iter();
        terms
            .map(|(cluster, count)| {
                term(cluster.trials.into(), cluster.passes.into()) * *count as f64
            })
            .sum()
    }
}

fn wilson(rate: f64, size: f64) -> [f64; 2] {
    let pull = Z * Z / size;
    let centre = (rate + pull / 2.0) / (1.0 + pull);
    let half = (pull * rate * (1.0 - rate) + pull * pull / 4.0).sqrt() / (1.0 + pull);
    // Rounding must not leave the rate outside, or an end just short of 0 or 1.
    [(centre - half).clamp(0.0, rate), (centre + half).clamp(rate, 1.0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From triples of trials, passes, and how many such clusters there are.
    fn clusters(kinds: &[(u32, u32, usize)]) -> Clusters {
        let repeat =
            |&(trials, passes, count)| std::iter::repeat_n(Cluster { trials, passes }, count);
        kinds.iter().flat_map(repeat).collect()
    }

    #[track_caller]
    fn assert_near(actual: &[f64], expected: &[f64]) {
        assert_eq!(actual.len(), expected.len());
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 5e-5), "{actual:?}");
    }

    #[test]
    fn single_trials_give_the_wilson_interval() {
        // Newcombe (1998), "Two-sided confidence intervals for the single proportion", method 3.
        assert_near(&clusters(&[(1, 1, 81), (1, 0, 182)]).interval().unwrap(), &[0.2553, 0.3662]);
        assert_near(&clusters(&[(1, 0, 20)]).interval().unwrap(), &[0.0, 0.1611]);
        assert_near(&clusters(&[(1, 1, 1), (1, 0, 28)]).interval().unwrap(), &[0.0061, 0.1718]);
        assert_eq!(clusters(&[(0, 0, 3)]).interval(), None);
    }

    #[test]
    fn repeats_narrow_the_interval_only_if_they_differ() {
        let once = clusters(&[(1, 1, 10), (1, 0, 10)]).interval().unwrap();
        assert_near(&clusters(&[(8, 8, 10), (8, 0, 10)]).interval().unwrap(), &once);
        let mixed = clusters(&[(8, 6, 10), (8, 2, 10)]).interval().unwrap();
        assert!(once[0] < mixed[0] && mixed[1] < once[1]);
    }

    #[test]
    fn pass_at_k_is_the_share_of_subsets_with_a_pass() {
        // Of the 6 pairs from 4 trials with 2 passes, 5 hold a pass and 1 holds two.
        let two_of_four = clusters(&[(4, 2, 1)]);
        assert_near(&two_of_four.pass_at_k(), &[0.5, 5.0 / 6.0, 1.0, 1.0]);
        assert_near(&two_of_four.pass_hat_k(), &[0.5, 1.0 / 6.0, 0.0, 0.0]);
        assert_near(&clusters(&[(4, 2, 1), (2, 0, 1)]).pass_at_k(), &[0.25, 5.0 / 12.0]);
    }
}
