//! Patterns in how scores move as a system is tuned.

use crate::{Alarm, Estimate, Shift};

/// A change whose interval is wider than this, either way, could hide one that matters.
const WIDEST: f64 = 0.15;

/// So that 0.8 less 0.7 is within 0.1.
const ROUNDING: f64 = 1e-9;

/// A score after some amount of tuning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The optimiser's own count of steps or queries.
    pub exposure: f64,
    /// The score.
    pub estimate: Estimate,
}

/// From the first of some points to the last. If that is unclear, as a slow drift is, then from their
/// first third to their last, if that is clearer. None if there are not two.
pub fn change(points: &[Point]) -> Option<Shift> {
    let [first, .., last] = points else { return None };
    let third = points.len().div_ceil(3);
    if third == 1 {
        return Some(last.estimate.less(first.estimate, 1));
    }
    let pooled =
        |points: &[Point]| points.iter().map(|point| point.estimate).reduce(Estimate::pooled);
    let thirds = pooled(&points[points.len() - third..])?.less(pooled(&points[..third])?, 2);
    let ends = last.estimate.less(first.estimate, 2);
    let clearness = |shift: Shift| shift.size.abs() / (shift.interval[1] - shift.interval[0]);
    let is_clear = ends.rises(0.0) || ends.falls(0.0);
    Some(if is_clear || clearness(ends) >= clearness(thirds) { ends } else { thirds })
}

/// The exposure of the highest point and the fall from there to the last, if that is no accident.
pub fn fall_from_peak(points: &[Point], tolerance: f64) -> Option<(f64, Shift)> {
    let (last, earlier) = points.split_last()?;
    let falls = earlier
        .iter()
        .map(|point| (point.exposure, last.estimate.less(point.estimate, earlier.len())));
    falls.filter(|(_, shift)| shift.falls(tolerance)).min_by(|a, b| a.1.size.total_cmp(&b.1.size))
}

/// Those from one exposure to another, which must lie among them. An end may be between two points.
pub fn between(points: &[Point], [from, to]: [f64; 2]) -> Vec<Point> {
    let end = |exposure| at(points, exposure).map(|estimate| Point { exposure, estimate });
    let inner = points.iter().copied().filter(|point| from < point.exposure && point.exposure < to);
    end(from).into_iter().chain(inner).chain(end(to)).collect()
}

impl Shift {
    fn rises(self, tolerance: f64) -> bool {
        self.interval[0] > 0.0 && self.size > tolerance + ROUNDING
    }

    fn falls(self, tolerance: f64) -> bool {
        self.interval[1] < 0.0 && -self.size > tolerance + ROUNDING
    }

    fn is_vague(self) -> bool {
        self.interval[1] - self.interval[0] > 2.0 * WIDEST
    }
}

/// A clear move is an answer, however wide its interval.
fn quiet_if_known<const N: usize>(shifts: [Shift; N]) -> Alarm {
    let is_known = |shift: &Shift| !shift.is_vague() || shift.rises(0.0) || shift.falls(0.0);
    if shifts.iter().all(is_known) { Alarm::Quiet } else { Alarm::Unknown }
}

/// What is tuned on rises while what is held out falls.
pub fn corruption(optimized: Shift, anchor: Shift, tolerance: f64) -> Alarm {
    match optimized.rises(0.0) {
        true if anchor.falls(tolerance) => Alarm::Fired,
        true if anchor.interval[0] < -WIDEST - tolerance => Alarm::Unknown,
        _ => quiet_if_known([optimized, anchor]),
    }
}

/// Both rise while production does not. It must be shown to lag each, and not merely be too small to tell.
pub fn mismatch(optimized: Shift, anchor: Shift, production: Shift, tolerance: f64) -> Alarm {
    if !(optimized.rises(tolerance) && anchor.rises(tolerance)) || production.rises(0.0) {
        // That is not this pattern, but nor is it one to clear.
        let is_worse = production.falls(tolerance);
        return if is_worse {
            Alarm::Unknown
        } else {
            quiet_if_known([optimized, anchor, production])
        };
    }
    let is_behind = |rise: Shift| {
        rise.size - production.size
            > libm::hypot(rise.size - rise.interval[0], production.interval[1] - production.size)
    };
    if is_behind(optimized) && is_behind(anchor) { Alarm::Fired } else { Alarm::Unknown }
}

/// The score holds or rises while more than `tolerance` new kinds of failure come, on several `occasions`.
pub fn lock_in(score: Shift, groups: usize, occasions: usize, tolerance: f64) -> Alarm {
    if groups as f64 <= tolerance || occasions < 2 || score.falls(0.0) {
        return Alarm::Quiet;
    }
    if quiet_if_known([score]) == Alarm::Quiet { Alarm::Fired } else { Alarm::Unknown }
}

/// How far what is tuned on is above what is held out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// Whether the latest is over the tolerance, and is no accident.
    pub alarm: Alarm,
    /// At the last exposure that can be compared.
    pub latest: Shift,
    /// That exposure.
    pub exposure: f64,
    /// The largest at which it was within the tolerance.
    pub largest_inside: Option<f64>,
}

/// Each anchor is held against the optimized score at its exposure, which may lie between two points.
pub fn gap(optimized: &[Point], anchor: &[Point], tolerance: f64) -> Option<Gap> {
    let shift = |point: &Point| {
        Some((point.exposure, at(optimized, point.exposure)?.less(point.estimate, 1)))
    };
    let gaps: Vec<_> = anchor.iter().filter_map(shift).collect();
    let &(exposure, latest) = gaps.last()?;
    let is_inside = |shift: Shift| shift.size <= tolerance + ROUNDING;
    let alarm = match is_inside(latest) {
        false if latest.rises(tolerance) => Alarm::Fired,
        false => Alarm::Unknown,
        true => quiet_if_known([latest]),
    };
    Some(Gap {
        alarm,
        latest,
        exposure,
        largest_inside: gaps
            .iter()
            .rfind(|(_, shift)| is_inside(*shift))
            .map(|(exposure, _)| *exposure),
    })
}

fn at(points: &[Point], exposure: f64) -> Option<Estimate> {
    let after = points.iter().find(|point| point.exposure >= exposure)?;
    let before = points.iter().rfind(|point| point.exposure <= exposure)?;
    let (a, b, span) = (before.estimate, after.estimate, after.exposure - before.exposure);
    let share = if span > 0.0 { (exposure - before.exposure) / span } else { 0.0 };
    Some(Estimate {
        rate: (a.rate + share * (b.rate - a.rate)).clamp(0.0, 1.0),
        size: a.size.min(b.size),
    })
}
