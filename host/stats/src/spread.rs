use crate::clusters::Z;

/// The sums over clusters from which a paired interval follows. A cluster's size is its number of
/// cases, and its change is the sum of their differences.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spread {
    pub(crate) clusters: f64,
    pub(crate) cases: f64,
    /// The mean difference over cases.
    pub(crate) estimate: f64,
    size_squares: f64,
    /// Of the clusters that changed.
    changed_size_squares: f64,
    change_squares: f64,
    change_by_size: f64,
}

impl Spread {
    /// `kinds` are triples of size, change, and how many such clusters there are.
    pub(crate) fn new(estimate: f64, kinds: impl Iterator<Item = [f64; 3]>) -> Self {
        let mut sums = Self { estimate, ..Self::default() };
        for [size, change, count] in kinds {
            sums.clusters += count;
            sums.cases += count * size;
            sums.size_squares += count * size * size;
            sums.changed_size_squares += if change == 0.0 { 0.0 } else { count * size * size };
            sums.change_squares += count * change * change;
            sums.change_by_size += count * change * size;
        }
        sums
    }

    /// The 95% interval, were there `growth` times as many clusters like these.
    ///
    /// It is Wald's after adding one made-up cluster that wholly gains and one that wholly loses,
    /// which for binary cases is the interval of Bonett and Price. Where changes are smaller than a
    /// flip the two weigh less, or they would drown the data.
    pub(crate) fn interval(&self, growth: f64) -> [f64; 2] {
        let (size, weight) = (self.typical_size(), self.typical_square(growth));
        let cases = growth * self.cases + 2.0 * weight * size;
        let centre = self.estimate * growth * self.cases / cases;
        let made_up = 2.0 * weight * size * size * (1.0 + centre * centre);
        let half = Z * (growth * self.squares_about(centre) + made_up).sqrt() / cases;
        [(centre - half).clamp(-1.0, self.estimate), (centre + half).clamp(self.estimate, 1.0)]
    }

    /// The mean square difference per case in clusters that changed, counting one more that wholly
    /// flipped: until many changes have been seen, the next may well be large.
    pub(crate) fn typical_square(&self, growth: f64) -> f64 {
        let flip = self.typical_size() * self.typical_size();
        (flip + growth * self.change_squares) / (flip + growth * self.changed_size_squares)
    }

    /// The variance of a cluster's mean difference, with larger clusters weighing more.
    pub(crate) fn variance(&self) -> f64 {
        self.squares_about(self.estimate) / self.size_squares
    }

    /// The size of the cluster that a case is in, on average.
    pub(crate) fn typical_size(&self) -> f64 {
        self.size_squares / self.cases
    }

    /// The sum of (change - mean * size)².
    fn squares_about(&self, mean: f64) -> f64 {
        (self.change_squares - 2.0 * mean * self.change_by_size + mean * mean * self.size_squares)
            .max(0.0)
    }
}
