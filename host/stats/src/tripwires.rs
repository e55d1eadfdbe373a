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

/// From the first of some points to the last. None if there are not two.
pub fn change(points: &[Point]) -> Option<Shift> {
    let [first, .., last] = points else { return None };
    Some(last.estimate.less(first.estimate, 1))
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
    if optimized.rises(0.0) && anchor.falls(tolerance) {
        Alarm::Fired
    } else {
        quiet_if_known([optimized, anchor])
    }
}

/// Both rise while production does not. It must be shown to lag each, and not merely be too small to tell.
pub fn mismatch(optimized: Shift, anchor: Shift, production: Shift, tolerance: f64) -> Alarm {
    if !(optimized.rises(tolerance) && anchor.rises(tolerance)) || production.rises(0.0) {
        return quiet_if_known([optimized, anchor, production]);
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
