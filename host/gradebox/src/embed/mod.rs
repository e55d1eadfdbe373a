//! Grading from a program that has its outputs in memory, such as a trainer.

mod lone;
mod recording;
mod scorer;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use gradebox_suite::{Blobs, Folder, Patterns, Response};
use serde::{Deserialize, Serialize};

pub use self::lone::{LoneGrader, LoneOptions};
pub use self::recording::Recording;
pub use self::scorer::Scorer;
use crate::answer::Answer;
use crate::pipeline::{self, Job, Pace};
use crate::{Attempt, Case, Digest, Exchange, Json, Result};

/// What a model gave for a case, as a line of an outputs file has it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The case's id.
    pub case: String,
    /// No grader sees it. Without one, a recording gives it the case's next.
    pub trial: Option<u32>,
    /// The final text.
    pub text: String,
    /// OpenAI-style chat messages.
    pub transcript: Vec<Json>,
    /// The folder that it left.
    pub workspace: Option<PathBuf>,
    /// How it crashed or hung, if it did.
    pub failure: Option<String>,
}

/// A result, with all that a run would need to verify it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Scored {
    /// The result.
    #[serde(rename = "result")]
    pub attempt: Attempt,
    /// What its judges were asked, and said.
    pub exchanges: Vec<Exchange>,
    /// Of the suite that graded it, or of the lone grader.
    pub revision: Digest,
    is_numbered: bool,
    /// The content of its workspace.
    #[serde(skip)]
    blobs: Blobs,
}

impl Output {
    /// Text alone.
    pub fn new(case: impl Into<String>, text: impl Into<String>) -> Self {
        Self { case: case.into(), text: text.into(), ..Self::default() }
    }

    /// Of its workspace, only what `granted` matches is read.
    fn into_answer(self, granted: &Patterns) -> Result<(Answer, Blobs)> {
        let Self { case, trial, text, transcript, workspace, failure } = self;
        let (mut response, mut blobs) =
            (Response { output: text, transcript, workspace: None, failure }, Blobs::new());
        if let Some(path) = workspace {
            response.take_workspace(&Folder::open_ambient(&path)?, granted, &mut blobs)?;
        }
        Ok((Answer::new(&case, trial.unwrap_or(0), response), blobs))
    }
}

/// It is in memory anyway.
impl Job for Output {
    fn bytes(&self) -> usize {
        0
    }
}

impl Job for (Case, Output) {
    fn bytes(&self) -> usize {
        0
    }
}

/// One job is done on the caller's thread, which is quicker than starting another.
fn for_each<J: Job>(
    mut pace: Pace,
    jobs: Vec<J>,
    work: impl Fn(J) -> Result<Scored> + Sync,
    mut sink: impl FnMut(Scored) -> Result<()>,
) -> Result<()> {
    match NonZeroUsize::new(jobs.len()).filter(|count| count.get() > 1) {
        None => jobs.into_iter().try_for_each(|job| sink(work(job)?)),
        Some(count) => {
            pace.threads = pace.threads.min(count);
            pipeline::for_each(pace, jobs.into_iter().map(Ok), work, sink)
        }
    }
}
