//! Grades model outputs with frozen, sandboxed graders.
//!
//! ```
//! use gradebox::{GradeOptions, Gradebox, Options};
//!
//! # let folder = tempfile::tempdir()?;
//! # let suite = folder.path();
//! gradebox::init(suite)?;
//! let gradebox = Gradebox::new(Options::default())?;
//! let run = gradebox.grade(suite, &suite.join("outputs.jsonl"), &GradeOptions::default())?;
//! println!("{} passed, with digest {}", run.record.summary.totals.pass, run.record.digest);
//! assert!(gradebox.verify(run.path(), &Default::default())?.problems.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod approval;
mod attempt;
mod author;
mod check;
mod compare;
mod connection;
mod destination;
mod flips;
mod gate;
mod generate;
mod grade;
mod host;
mod init;
mod judge;
mod load;
mod locking;
mod outputs;

mod panel;
mod pipeline;
mod run;
mod running;
mod spend;
mod summary;
mod supply;
mod tally;
mod target;
mod update;
mod verify;

pub use approval::{Approval, Trust};
pub use attempt::{Attempt, ErrorKind, Evidence, Grade, GradeError, Status, Usage};
pub use author::{Given, PluginInfo, Template, Trial, Tried, build, new_plugin};
pub use check::{
    Calibration, CheckOptions, Checked, Disagreement, Example, Finding, Labelled, ProbeCount, Rate,
};
pub use compare::{
    Cause, CompareOptions, Comparison, Effect, FlippedCase, Reading, Regrade, Side, Split,
};
pub use destination::Destination;
pub use flips::{Flip, Flips, GradeFlip};
pub use gate::{GateOptions, Gated, Rule, Ruling, gate};
pub use grade::GradeOptions;
pub use gradebox_sandbox::{Allocation, CONTRACT_VERSION, Compiler, serve_compilation};
pub use gradebox_suite::{Case, Cases, Change, Digest, Error, Json, Lock, Place, Release, Result};
pub use gradebox_suite::{Gate, ModelSettings, Pin, ScriptPin, standard_plugins};
pub use host::{Event, Gradebox, Options};
pub use init::init;
pub use judge::{Budget, Exchange, JudgeOptions, JudgeSpend, Message, Question, Reply};
pub use locking::{LockOptions, LockPolicy, Locked, describe as describe_changes};
pub use run::{Filter, Origin, Run, RunRecord};
pub use running::RunOptions;
pub use spend::{Finish, Latency, Spend, Tokens, TotalSpend};
pub use summary::{Counts, GraderSummary, Peak, Summary};
pub use supply::{PruneOptions, Pulled, Pushed, Stored, StoredFile};
pub use target::TargetRecord;
pub use update::{Rehearsal, Update, UpdateOptions, Upgrade};
pub use verify::{Anchors, Verification};
