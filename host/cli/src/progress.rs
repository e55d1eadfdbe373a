//! What is said on standard error while work goes on. The spinner shows only on a terminal.

use std::io::{self, Write};
use std::time::Duration;

use gradebox::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{self, plain};

/// A listener for the library's events. The spinner is cleared when it is dropped.
pub(crate) fn listener() -> impl Fn(Event<'_>) + Send + Sync {
    let style = |template| {
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
    };
    let spinner = ProgressBar::new_spinner()
        .with_style(style("{spinner} {msg}"))
        .with_finish(ProgressFinish::AndClear);
    move |event| match event {
        Event::Warning(warning) => spinner.suspend(|| terminal::warning(warning)),
        // This takes long enough that even a log should say why.
        Event::Compiling(runtime @ "std/python") if spinner.is_hidden() => {
            writeln!(io::stderr(), "compiling {runtime} for this machine, which is done once").ok();
        }
        _ if spinner.is_hidden() => {}
        Event::Compiling(plugin) => {
            spin(&spinner, format!("compiling {plugin} for this machine, which is done once"))
        }
        Event::Resolving(script) => spin(&spinner, format!("finding the packages of {script}")),
        Event::Importing(script) => spin(&spinner, format!("importing the packages of {script}")),
        Event::Graded => {
            if spinner.position() == 0 {
                spinner.set_style(style("{spinner} {human_pos} graded in {elapsed}"));
            }
            spinner.inc(1);
        }
        _ => {}
    }
}

fn spin(spinner: &ProgressBar, message: String) {
    spinner.set_message(plain(&message).into_owned());
    spinner.enable_steady_tick(Duration::from_millis(100));
}
