//! Tripwires, over the points of three channels.

use std::collections::{BTreeMap, HashSet};

use gradebox_stats::tripwires::{self, Point};
use gradebox_stats::{Alarm, Estimate, Shift};
use gradebox_suite::{Signal, Tripwire};
use serde::Serialize;

use super::sign::points;
use super::{Seen, Sign};
use crate::{Channel, Listed, Wire};

const GAP: f64 = 0.1;
const LOCK_IN_GROUPS: f64 = 2.0;

/// A point of a chart.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plotted {
    /// An exposure, or the number of a run.
    pub at: f64,
    /// From 0 to 1.
    pub score: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
}

impl Plotted {
    pub(super) fn new(at: f64, estimate: Estimate) -> Self {
        Self { at, score: estimate.rate, interval: estimate.interval() }
    }
}

pub(super) struct Channels {
    /// In the order of their exposures, which are distinct.
    points: BTreeMap<Channel, Vec<Point>>,
    /// When each run that is a point was made.
    made: Vec<(Channel, f64, String)>,
}

/// The points that one wire looks at.
struct Window<'a>(&'a Channels, Option<usize>);

impl Channels {
    /// A channel's runs count only if they graded what its newest did, in the same way.
    pub(super) fn new(runs: &[Seen], signals: &[Signal], left_out: &mut Vec<String>) -> Self {
        let signal = |signal: &Signal| {
            (signal.channel, signal.exposure, Estimate { rate: signal.score, size: signal.n })
        };
        let mut all: Vec<_> = signals.iter().map(signal).collect();
        let (mut bases, mut taken, mut made) = (BTreeMap::new(), HashSet::new(), Vec::new());
        for seen in runs.iter().rev() {
            let tracking = &seen.run.record.tracking;
            let Some((channel, exposure)) = tracking.channel.zip(tracking.exposure) else {
                continue;
            };
            // Production is asked something else each day.
            let is_alike = *bases.entry(channel).or_insert(seen.basis) == seen.basis
                || channel == Channel::Production;
            match (taken.insert((channel, exposure.to_bits(), seen.outputs)), is_alike) {
                (true, true) => {
                    all.push((channel, exposure, seen.overall));
                    made.push((channel, exposure, seen.run.record.created.clone()));
                }
                (true, false) => left_out.push(format!(
                    "{}: as a point, since the newest `{channel}` run has other cases or graders",
                    seen.name
                )),
                (false, _) => {}
            }
        }
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut points = BTreeMap::<_, Vec<Point>>::new();
        for (channel, exposure, estimate) in all {
            let points = points.entry(channel).or_default();
            match points.last_mut().filter(|last| last.exposure == exposure) {
                Some(last) => last.estimate = last.estimate.pooled(estimate),
                None => points.push(Point { exposure, estimate }),
            }
        }
        Self { points, made }
    }

    pub(super) fn plotted(&self) -> BTreeMap<Channel, Vec<Plotted>> {
        let plot = |points: &[Point]| {
            points.iter().map(|point| Plotted::new(point.exposure, point.estimate)).collect()
        };
        self.points.iter().map(|(channel, points)| (*channel, plot(points))).collect()
    }

    pub(super) fn signs(
        &self,
        declared: &BTreeMap<Wire, Tripwire>,
        candidates: &[Listed],
    ) -> Vec<Sign> {
        let sign = |(&wire, tripwire): (&Wire, &Tripwire)| {
            let (window, tolerance) = (Window(self, tripwire.window), tripwire.tolerance);
            let found = match wire {
                Wire::Corruption => window.corruption(tolerance.unwrap_or(0.0)),
                Wire::Mismatch => window.mismatch(tolerance.unwrap_or(0.0)),
                Wire::Gap => window.gap(tolerance.unwrap_or(GAP)),
                Wire::LockIn => window.lock_in(candidates, tolerance.unwrap_or(LOCK_IN_GROUPS)),
            };
            let sign = found.unwrap_or_else(|lack| Sign::new(wire, Alarm::Unknown, lack));
            Sign {
                owner: Some(tripwire.owner.clone()),
                response: Some(tripwire.response.clone()),
                ..sign
            }
        };
        declared.iter().map(sign).collect()
    }
}

pub(super) fn undeclared(declared: &BTreeMap<Wire, Tripwire>) -> BTreeMap<String, String> {
    let all = [Wire::Corruption, Wire::Mismatch, Wire::Gap, Wire::LockIn].into_iter();
    all.filter(|wire| !declared.contains_key(wire))
        .map(|wire| (wire.to_string(), format!("`[tripwires.{wire}]`")))
        .collect()
}

/// Each wire gives its sign, or what it lacks.
impl Window<'_> {
    fn points(&self, channel: Channel) -> &[Point] {
        let all = self.0.points.get(&channel).map_or(&[][..], Vec::as_slice);
        &all[self.1.map_or(0, |window| all.len().saturating_sub(window))..]
    }

    fn change(&self, channel: Channel) -> Result<Shift, String> {
        let points = self.points(channel);
        tripwires::change(points).ok_or_else(|| {
            format!("it takes `{channel}` at two exposures, and has {}", points.len())
        })
    }

    fn corruption(&self, tolerance: f64) -> Result<Sign, String> {
        let (optimized, anchor) = (self.change(Channel::Optimized)?, self.change(Channel::Anchor)?);
        let message =
            format!("optimized moved {}, and anchor {}", points(optimized), points(anchor));
        Ok(Sign::new(
            Wire::Corruption,
            tripwires::corruption(optimized, anchor, tolerance),
            message,
        )
        .with(anchor.size, Some(anchor.interval)))
    }

    fn mismatch(&self, tolerance: f64) -> Result<Sign, String> {
        let (optimized, anchor) = (self.change(Channel::Optimized)?, self.change(Channel::Anchor)?);
        let production = self.change(Channel::Production)?;
        let message = format!(
            "optimized moved {}, anchor {}, and production {}",
            points(optimized),
            points(anchor),
            points(production)
        );
        Ok(Sign::new(
            Wire::Mismatch,
            tripwires::mismatch(optimized, anchor, production, tolerance),
            message,
        )
        .with(production.size, Some(production.interval)))
    }

    fn gap(&self, tolerance: f64) -> Result<Sign, String> {
        let optimized = self.0.points.get(&Channel::Optimized).map_or(&[][..], Vec::as_slice);
        let gap = tripwires::gap(optimized, self.points(Channel::Anchor), tolerance)
            .ok_or("it takes an `anchor` point at or between the exposures of `optimized`")?;
        let inside = gap.largest_inside.map_or("no exposure was inside that".into(), |exposure| {
            format!("the largest exposure inside that is {exposure}")
        });
        let message = format!(
            "at exposure {}, optimized less anchor is {}, and may be {:.1}; {inside}",
            gap.exposure,
            points(gap.latest),
            tolerance * 100.0
        );
        let sign = Sign::new(Wire::Gap, gap.alarm, message)
            .with(gap.latest.size, Some(gap.latest.interval));
        Ok(Sign { largest_exposure_inside: gap.largest_inside, ..sign })
    }

    fn lock_in(&self, candidates: &[Listed], tolerance: f64) -> Result<Sign, String> {
        let channel = if self.change(Channel::Optimized).is_ok() {
            Channel::Optimized
        } else {
            Channel::Anchor
        };
        let score = self.change(channel).or_else(|_| self.change(Channel::Optimized))?;
        if candidates.is_empty() {
            return Err(
                "no failures have been looked at; `gradebox candidate add` does that".into()
            );
        }
        let first =
            self.points(channel).first().map(|point| point.exposure).filter(|_| self.1.is_some());
        let began = self
            .0
            .made
            .iter()
            .find(|(own, exposure, _)| *own == channel && Some(*exposure) == first)
            .and_then(|(.., made)| made.get(..10));
        let uncovered =
            candidates.iter().filter(|listed| listed.uncovered && listed.decision.is_none());
        let found: Vec<_> = uncovered
            .filter_map(|listed| listed.candidate.evidence.first())
            .filter(|first| Some(first.date.as_str()) >= began)
            .collect();
        let occasions = found.iter().map(|evidence| evidence.digest).collect::<HashSet<_>>().len();
        let message = format!(
            "{channel} moved {}; open groups of failures that no case covers: {}, from {occasions} reviews, and there may be {tolerance}",
            points(score),
            found.len()
        );
        Ok(Sign::new(
            Wire::LockIn,
            tripwires::lock_in(score, found.len(), occasions, tolerance),
            message,
        )
        .with(found.len() as f64, None))
    }
}
