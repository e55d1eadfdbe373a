use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use gradebox_suite::Patterns;

use super::{Output, Recording, Scored, for_each};
use crate::judge::Judges;
use crate::locking::Loaded;
use crate::pipeline::lock;
use crate::{Cases, Exchange, Gradebox, JudgeOptions, Lock, LockPolicy, Question, Result};

/// A suite that stays loaded. Any number of threads may grade with it at once.
#[derive(Clone)]
pub struct Scorer {
    gradebox: Gradebox,
    pub(super) suite: Arc<Loaded>,
    granted: Patterns,
}

impl Gradebox {
    /// Loads the suite at `path`. What it grades with is fixed from here on, whatever its folder does.
    pub fn scorer(&self, path: &Path, policy: LockPolicy) -> Result<Scorer> {
        let suite = self.load_suite(path, policy)?;
        suite.write_missing_lock()?;
        Ok(Scorer {
            gradebox: self.clone(),
            granted: suite.panel.lock.workspace_patterns()?,
            suite: Arc::new(suite),
        })
    }
}

impl Scorer {
    /// Its revision.
    pub fn lock(&self) -> &Lock {
        &self.suite.panel.lock
    }

    /// Its cases, generated ones included.
    pub fn cases(&self) -> &Cases {
        &self.suite.panel.cases
    }

    /// The names of its hidden splits, which nothing should be trained on.
    pub fn hidden(&self) -> BTreeSet<String> {
        self.suite.manifest.upkeep.hidden_among(self.cases())
    }

    /// Grades one output, on this thread.
    pub fn grade(&self, output: Output) -> Result<Scored> {
        self.grade_with(&self.judges()?, output)
    }

    /// Grades on all cores, and gives `sink` the results in order. It stops at an error of either.
    pub fn grade_all(
        &self,
        outputs: Vec<Output>,
        sink: impl FnMut(Scored) -> Result<()>,
    ) -> Result<()> {
        let judges = self.judges()?;
        for_each(
            judges.pace(self.gradebox.options.jobs),
            outputs,
            |output| self.grade_with(&judges, output),
            sink,
        )
    }

    /// Starts a run for results of this suite, at `out` or else in the suite's `runs/`. If `out`
    /// holds a recording that was cut off, this goes on with it.
    pub fn record(&self, out: Option<&Path>) -> Result<Recording> {
        Recording::start(self, out)
    }

    fn judges(&self) -> Result<Judges<'_>> {
        let Loaded { folder, manifest, .. } = &*self.suite;
        Judges::new(
            &self.gradebox,
            self.lock(),
            Some((folder, manifest)),
            None,
            &JudgeOptions::default(),
        )
    }

    fn grade_with(&self, judges: &Judges<'_>, output: Output) -> Result<Scored> {
        let (panel, is_numbered) = (&self.suite.panel, output.trial.is_some());
        let case = &panel.cases[panel.position(&output.case)?];
        let (answer, blobs) = output.into_answer(&self.granted)?;
        let exchanges = Mutex::new(Vec::new());
        let ask = |_: &str, question: &Question| {
            let answered = judges.answer(question)?;
            lock(&exchanges).extend(answered.iter().map(|reply| Exchange {
                digest: reply.digest(question.key()),
                question: question.clone(),
                reply: reply.clone(),
                replayed: false,
            }));
            Ok(answered)
        };
        let attempt = panel.jury.grade(case, answer, &blobs, &ask)?;
        let exchanges = std::mem::take(&mut *lock(&exchanges));
        Ok(Scored { attempt, exchanges, revision: panel.lock.revision, is_numbered, blobs })
    }
}
