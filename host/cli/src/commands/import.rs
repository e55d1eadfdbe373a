//! The `import` command, which makes a suite from another tool's log.

use std::io::{self, Write};
use std::path::Path;

use gradebox::Error;
use gradebox::import::{ImportReport, LogFormat, ScorerMapping};
use serde::Serialize;

use super::{CliResult, Exit, done_with_json, start};
use crate::args::SharedArgs;
use crate::summary::{self, RunJson};
use crate::terminal::{self, BOLD, DOUBTFUL, counted, paint, plain, shell_word};

const MOST_DISAGREEMENTS: usize = 10;

#[derive(Serialize)]
struct ImportJson<'a> {
    #[serde(flatten)]
    imported: &'a ImportReport,
    regraded: Option<RunJson<'a>>,
}

pub(crate) fn import(
    log: &Path,
    into: &Path,
    shared: &SharedArgs,
    out: &mut impl Write,
) -> CliResult {
    let imported = start(shared)?.import(log, into)?;
    if !imported.problems.is_empty() {
        let notes = imported.problems.clone();
        terminal::warning(&Error { notes, ..Error::new("the log is not whole") });
    }
    if shared.json {
        let regraded = imported.run.as_ref().map(RunJson::new);
        return done_with_json(&ImportJson { imported: &imported, regraded }, out);
    }
    let (outputs, cases, suite) =
        (counted(imported.outputs, "output"), counted(imported.cases, "case"), shell_word(into));
    writeln!(out, "Read {outputs} of {cases} from this {} log into {suite}.\n", imported.format)?;
    if imported.format == LogFormat::Traces {
        writeln!(out, "Nothing is masked, so look for personal data before you commit it.")?;
    }
    imported.mapped.iter().try_for_each(|(name, mapping)| print_mapping(name, mapping, out))?;
    for (name, why) in &imported.unmapped {
        let is_partly = imported.mapped.contains_key(name);
        let scope = if is_partly { "is not mapped in every case" } else { "is not mapped" };
        writeln!(out, "{} {}: {}", paint(BOLD, plain(name)), paint(DOUBTFUL, scope), plain(why))?;
    }
    let Some(run) = &imported.run else {
        let (manifest, outputs) =
            (shell_word(&into.join("suite.toml")), shell_word(&into.join("outputs.jsonl")));
        writeln!(
            out,
            "The suite has no grader yet. Add one to {manifest}, and then:\n  gradebox grade {suite} {outputs}"
        )?;
        return Ok(Exit::Done);
    };
    writeln!(out)?;
    summary::print(run, out)?;
    writeln!(out, "\nNext:\n  gradebox report {suite}\n  gradebox lock {suite}")?;
    Ok(Exit::Done)
}

fn print_mapping(name: &str, mapping: &ScorerMapping, out: &mut impl Write) -> io::Result<()> {
    let ScorerMapping { source, compared, disagreements, .. } = mapping;
    let agreed = compared - disagreements.len() as u64;
    let (name, verdicts) = (paint(BOLD, plain(name)), counted(*compared, "verdict"));
    writeln!(out, "{name} is now {source}, which agrees on {agreed} of {verdicts}")?;
    for differing in disagreements.iter().take(MOST_DISAGREEMENTS) {
        let [before, after] = [differing.label, differing.status].map(terminal::status);
        let (case, reason) = (plain(&differing.case), plain(&differing.reason));
        writeln!(out, "  {case} trial {}: {before} → {after}  {reason:.200}", differing.trial)?;
    }
    terminal::print_more(disagreements.len(), MOST_DISAGREEMENTS, out)
}
