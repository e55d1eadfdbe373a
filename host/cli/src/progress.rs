//! What is said on standard error while work goes on. The spinner shows only on a terminal.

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
        _ if spinner.is_hidden() => {}
        Event::Compiling(plugin) => {
            spinner.set_message(format!(
                "compiling {} for this machine, which is done once",
                plain(plugin)
            ));
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Event::Graded => {
            if spinner.position() == 0 {
                spinner.set_style(style("{spinner} {human_pos} graded in {elapsed}"));
            }
            spinner.inc(1);
        }
        _ => {}
    }
}
