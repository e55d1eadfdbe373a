/// The least value from `low` to `high` that is `enough`, given that all above it are too.
/// It is `high` if none is.
pub(crate) fn least(mut low: f64, mut high: f64, enough: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..64 {
        let middle = (low + high) / 2.0;
        if enough(middle) { high = middle } else { low = middle }
    }
    high
}

/// The least factor by which the data must grow for their `interval` to leave out `bar`. It is
/// above 1 exactly if the present interval holds the bar.
pub(crate) fn growth_to_tell(
    estimate: f64,
    bar: f64,
    interval: impl Fn(f64) -> [f64; 2],
) -> Option<f64> {
    let tells = |growth| {
        let [low, high] = interval(growth);
        bar < low || high < bar
    };
    if tells(1.0) {
        return Some(least(0.0, 1.0, tells));
    }
    // A gap this small is rounding, as between 0.3 and 0.1 + 0.2.
    if (estimate - bar).abs() < 1e-12 {
        return None;
    }
    let plenty = (1..64).map(|doublings| (1u64 << doublings) as f64).find(|&size| tells(size))?;
    Some(least(plenty / 2.0, plenty, tells))
}
