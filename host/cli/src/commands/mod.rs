//! One module for each command.

mod author;
mod check;
mod compare;
mod gate;
mod grade;
mod plugin;
mod show;
mod store;
mod suite;
mod update;
mod verify;

use std::io::{self, Write};

use gradebox::{Allocation, Compiler, Gradebox, Options, Trust};
use serde::Serialize;

pub(crate) use self::author::{build, new, try_plugin};
pub(crate) use self::check::check;
pub(crate) use self::compare::compare;
pub(crate) use self::gate::gate;
pub(crate) use self::grade::{grade, run};
pub(crate) use self::plugin::{inspect, list, pull, push};
pub(crate) use self::show::show;
pub(crate) use self::store::store;
pub(crate) use self::suite::{cases, init, lock};
pub(crate) use self::update::update;
pub(crate) use self::verify::verify;
use crate::args::{COMPILE_COMMAND, Shared};
use crate::{progress, terminal};

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadInput = 2,
    HasErrors = 3,
}

pub(crate) enum Failure {
    Refused(gradebox::Error),
    Printing(io::Error),
}

pub(crate) type Outcome = Result<Exit, Failure>;

impl From<gradebox::Error> for Failure {
    fn from(error: gradebox::Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        Self::Printing(cause)
    }
}

/// Drop it before printing, which clears its spinner.
fn start(shared: &Shared) -> gradebox::Result<Gradebox> {
    start_trusting(shared, Trust::Only(Vec::new()))
}

fn start_trusting(shared: &Shared, trust: Trust) -> gradebox::Result<Gradebox> {
    let mut options = Options::default();
    options.trust = trust;
    options.jobs = shared.jobs.unwrap_or(options.jobs);
    (options.snapshots, options.restoring) = (!shared.no_snapshot, !shared.no_restore);
    if shared.no_pool {
        options.allocation = Allocation::OnDemand;
    }
    let this_program = std::env::current_exe().ok();
    options.compiler =
        this_program.map(|program| Compiler { program, arguments: vec![COMPILE_COMMAND.into()] });
    Ok(progress::attend(Gradebox::new(options)?))
}

fn print_json(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", terminal::json(value)?)
}
