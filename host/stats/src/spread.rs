use crate::estimate::Z;

/// Values are summed as whole numbers of this many parts, so that order cannot matter. Shares of up
/// to 16 trials and decimals of up to 7 places are exact, so equal changes stay equal.
pub(crate) const PARTS: f64 = 720_720e6;

/// Exact sums over clusters. A cluster's size is its number of cases, and its change is the sum of
/// their differences, in [`PARTS`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sums {
    clusters: u64,
    cases: i128,
    change: i128,
    size_squares: i128,
    /// Of the clusters that changed.
    changed_size_squares: i128,
    change_squares: i128,
    change_by_size: i128,
}

impl Sums {
    pub(crate) fn add(&mut self, size: usize, change: i128) {
        let size = size as i128;
        self.clusters += 1;
        self.cases += size;
        self.change += change;
        self.size_squares += size * size;
        self.changed_size_squares += if change == 0 { 0 } else { size * size };
        // This is full only when one cluster has some 18 million cases.
        self.change_squares = self.change_squares.saturating_add(change.saturating_mul(change));
        self.change_by_size += change * size;
    }

    /// None if there are no cases.
    pub(crate) fn spread(&self) -> Option<Spread> {
        (self.cases > 0).then(|| Spread {
            clusters: self.clusters as f64,
            cases: self.cases as f64,
            estimate: self.change as f64 / (self.cases as f64 * PARTS),
            size_squares: self.size_squares as f64,
            changed_size_squares: self.changed_size_squares as f64,
            change_squares: self.change_squares as f64 / (PARTS * PARTS),
            change_by_size: self.change_by_size as f64 / PARTS,
        })
    }
}

/// [`Sums`] as real numbers, and the paired interval that follows from them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    pub(crate) clusters: f64,
    pub(crate) cases: f64,
    /// The mean difference over cases.
    pub(crate) estimate: f64,
    size_squares: f64,
    changed_size_squares: f64,
    change_squares: f64,
    change_by_size: f64,
}

impl Spread {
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
