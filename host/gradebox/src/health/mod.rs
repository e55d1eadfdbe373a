//! Whether a suite's score still means what it meant.

mod contamination;
mod drift;
mod regions;
mod saturation;
mod seen;
mod sign;
mod validity;
mod wires;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gradebox_suite::{Outcome, Signal, Trace};
use serde::Serialize;

pub(crate) use self::drift::traces_in;
pub use self::drift::{Drift, Region};
pub use self::saturation::CaseLists;
use self::seen::Seen;
pub use self::sign::{Sign, State};
pub use self::wires::Plotted;
use crate::{Channel, Gradebox, Result};

/// What to read beside a suite's own runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HealthOptions {
    /// Runs of it that are elsewhere.
    pub runs: Vec<PathBuf>,
    /// Scores that were measured by something else.
    pub signals: Option<PathBuf>,
    /// Traces of what production is asked.
    pub production: Option<PathBuf>,
    /// How the systems of its runs did there.
    pub outcomes: Option<PathBuf>,
}

/// How a suite is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Health {
    /// Its name.
    pub suite: String,
    /// The worst of its wires and monitors.
    pub state: State,
    /// Whether there was enough to go on, and nothing fired.
    pub healthy: bool,
    /// The tripwires that it declares.
    pub wires: Vec<Sign>,
    /// Saturation, contamination, drift and validity.
    pub monitors: Vec<Sign>,
    /// For each wire or monitor that was not looked at, what it needs.
    pub unwatched: BTreeMap<String, String>,
    /// The points of each channel.
    pub channels: BTreeMap<Channel, Vec<Plotted>>,
    /// The pass rate of each run that was read, oldest first, numbered from 1.
    pub runs: Vec<Plotted>,
    /// Runs that were not used, and why.
    pub left_out: Vec<String>,
    /// Cases to decide on.
    pub cases: CaseLists,
    /// Definitions that have no cases yet.
    pub empty_definitions: Vec<String>,
    /// Where production is, against the suite.
    pub drift: Option<Drift>,
    /// The folder of the newest run that was read.
    #[serde(skip)]
    pub newest_run: Option<PathBuf>,
}

/// What a monitor found, or else what it needs.
type Watched = std::result::Result<Vec<Sign>, &'static str>;

impl Gradebox {
    /// Reads the runs of the suite at `path`, and holds them to the thresholds that it declares.
    pub fn health(&self, path: &Path, options: &HealthOptions) -> Result<Health> {
        let (suite, lock) = self.as_it_is(path)?;
        let upkeep = &suite.manifest.upkeep;
        let signals = options.signals.as_deref().map(Signal::read_ambient).transpose()?;
        let traces = options.production.as_deref().map(Trace::read_ambient).transpose()?;
        let outcomes = options.outcomes.as_deref().map(Outcome::read_ambient).transpose()?;
        let (runs, mut left_out) = Seen::read_all(&suite, &lock, &options.runs)?;
        let systems = seen::systems(&runs);

        let channels = wires::Channels::new(
            &runs,
            &suite.cases,
            signals.as_deref().unwrap_or_default(),
            &mut left_out,
        );
        let wires = channels.signs(&upkeep.tripwires, &crate::upkeep::listed(&suite.folder)?);
        let drift = traces.as_ref().map(|traces| drift::measure(&suite, traces));
        let (drift_sign, drift) = drift.unzip();
        let has_only_signals = runs.is_empty() && signals.is_some() && !wires.is_empty();
        let watched = [
            (
                "saturation",
                if has_only_signals {
                    Err("runs")
                } else {
                    Ok(saturation::signs(&suite, &systems))
                },
            ),
            (
                "canary",
                contamination::canary(&suite, &runs, traces.as_deref().unwrap_or_default())?,
            ),
            ("fresh", contamination::fresh(&suite, &systems)),
            ("openings", contamination::openings(&suite, &runs)?),
            ("drift", drift_sign.map(|sign| vec![sign]).ok_or("`--production FILE`")),
            (
                "validity",
                outcomes
                    .map(|outcomes| validity::signs(&runs, &outcomes, upkeep.thresholds.validity.0))
                    .transpose()?
                    .ok_or("`--outcomes FILE`"),
            ),
        ];
        let (mut monitors, mut unwatched) = (Vec::new(), wires::undeclared(&upkeep.tripwires));
        for (name, watched) in watched {
            match watched {
                Ok(signs) => monitors.extend(signs),
                Err(needs) => drop(unwatched.insert(name.into(), needs.into())),
            }
        }
        let state =
            wires.iter().chain(&monitors).map(|sign| sign.state).max().unwrap_or(State::Unknown);
        let is_empty = |name: &&String| {
            suite.cases.iter().all(|case| case.standing.definition.as_ref() != Some(*name))
        };
        Ok(Health {
            suite: lock.suite,
            healthy: state == State::Quiet,
            channels: channels.plotted(),
            runs: (1..)
                .zip(&runs)
                .map(|(number, run)| Plotted::new(f64::from(number), run.overall))
                .collect(),
            cases: CaseLists::new(&suite, &systems),
            empty_definitions: upkeep.definitions.keys().filter(is_empty).cloned().collect(),
            newest_run: runs.last().map(|seen| seen.run.path().into()),
            drift: drift.flatten(),
            state,
            wires,
            monitors,
            unwatched,
            left_out,
        })
    }
}
