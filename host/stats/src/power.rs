use crate::estimate::Z;
use crate::paired::Test;
use crate::search::least;
use crate::spread::Spread;

const POWER: f64 = 0.8;
/// The normal quantile of [`POWER`].
const Z_POWER: f64 = 0.841_621_233_572_914_3;
/// With fewer changes, even all in one direction, the p-value is above 5%.
const FEWEST_CHANGES: u32 = 6;

/// The smallest true difference that `test` would find four times in five.
pub(crate) fn detectable(spread: &Spread, test: Test) -> Option<f64> {
    (spread.clusters >= FEWEST_CHANGES.into())
        .then(|| above_noise(spread, test).max(with_enough_changes(spread)))
}

/// The normal approximation, at the variance seen.
fn above_noise(spread: &Spread, test: Test) -> f64 {
    let independent = spread.cases / spread.typical_size();
    let continuity = if test == Test::McNemar { 1.0 / spread.cases } else { 0.0 };
    least(0.0, 1.0, |difference| {
        let square = difference * difference;
        // No difference is beyond -1 or 1, so a large mean leaves little room to vary.
        let variance = spread.variance().min(1.0 - square);
        let critical = Z * ((variance + square) / independent).sqrt() + continuity;
        difference >= critical + Z_POWER * (variance / independent).sqrt()
    })
}

/// What is needed even with no noise: that enough clusters change at all.
fn with_enough_changes(spread: &Spread) -> f64 {
    let share = least(0.0, 1.0, |share| {
        let (mut ways, mut too_few) = (1.0, 0.0);
        for changed in (0..FEWEST_CHANGES).map(f64::from) {
            let unchanged = spread.clusters - changed;
            too_few += ways * libm::pow(share, changed) * libm::pow(1.0 - share, unchanged);
            ways *= unchanged / (changed + 1.0);
        }
        1.0 - too_few >= POWER
    });
    share * spread.typical_square(1.0).sqrt()
}
