//! Reports progress, warnings and questions on standard error. The progress bar shows only on a terminal.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use gradebox::{Approval, Event, Gradebox};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{self, BOLD, paint, plain, shell_word};

/// The exit status after Ctrl-C, which is what a shell reports for SIGINT.
const INTERRUPTED: i32 = 130;

/// Makes `gradebox` show its events and ask the user for approvals. Dropping the result clears the bar.
pub(crate) fn attach(gradebox: Gradebox) -> Gradebox {
    attach_with_bar(gradebox).0
}

/// Like [`attach`], for a command that prints while `gradebox` lives, and so clears the bar itself.
pub(crate) fn attach_with_bar(gradebox: Gradebox) -> (Gradebox, ProgressBar) {
    let bar = ProgressBar::new_spinner().with_style(style("{spinner} {msg}"));
    let bar = bar.with_finish(ProgressFinish::AndClear);
    let (for_events, for_approvals) = (bar.clone(), bar.clone());
    let attached = gradebox
        .on_event(move |event| show(&for_events, event))
        .on_approval(move |approval| for_approvals.suspend(|| ask(approval)));
    (attached, bar)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}

fn show(bar: &ProgressBar, event: Event<'_>) {
    match event {
        Event::Warning(warning) => bar.suspend(|| terminal::warning(warning)),
        Event::Writing(run) => explain_interruption(run),
        // Compiling Python takes so long that even a log should say why.
        Event::Compiling(runtime @ "std/python") if bar.is_hidden() => {
            writeln!(io::stderr(), "compiling {runtime} for this machine, which is done once").ok();
        }
        _ if bar.is_hidden() => {}
        Event::Compiling(plugin) => {
            spin(bar, format!("compiling {plugin} for this machine, which is done once"))
        }
        Event::Fetching(address) => spin(bar, format!("fetching {address}")),
        Event::Resolving(script) => spin(bar, format!("finding the packages of {script}")),
        Event::Importing(script) => spin(bar, format!("importing the packages of {script}")),
        Event::Generating(name) => spin(bar, format!("making the cases of {name}")),
        Event::Planned(trials) => {
            bar.set_style(style(
                "{bar:30} {human_pos} of {human_len} trials in {elapsed}, about {eta} left",
            ));
            bar.set_length(trials);
            bar.reset();
            spin(bar, String::new());
        }
        Event::Graded => {
            if bar.position() == 0 && bar.length().is_none() {
                bar.set_style(style("{spinner} {human_pos} graded in {elapsed}"));
            }
            bar.inc(1);
        }
        _ => {}
    }
}

fn spin(bar: &ProgressBar, message: String) {
    bar.set_message(plain(&message).into_owned());
    bar.enable_steady_tick(Duration::from_millis(100));
}

/// Makes Ctrl-C print how to resume `run`, and exit. No clean-up is needed, since a run can stop at any moment.
fn explain_interruption(run: &Path) {
    let message =
        format!("\nstopped: give the same command with `--resume {}` to go on", shell_word(run));
    let stop = move || {
        writeln!(io::stderr(), "{message}").ok();
        std::process::exit(INTERRUPTED);
    };
    ctrlc::set_handler(stop).ok();
}

fn ask(approval: &Approval) -> bool {
    let facts: String = approval.lines().map(|line| format!("  {}\n", plain(&line))).collect();
    let heading = paint(BOLD, format!("The suite asks to {}:", plain(&approval.action)));
    terminal::confirm(&format!("{heading}\n{facts}Allow this, until any of it changes?"))
        .unwrap_or(false)
}
