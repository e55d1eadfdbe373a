//! Keeps one program from filling the queues.
//!
//! verl sends a program once for each of its test cases. An endless one would otherwise put all those
//! runs ahead of every other program that is slow but right.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use gradebox::Digest;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(crate) struct ProgramTurns {
    at_once: NonZeroUsize,
    by_code: Mutex<HashMap<Digest, Weak<Semaphore>>>,
}

impl ProgramTurns {
    /// `at_once` is how many runs of one program may be queued or running.
    pub(crate) fn new(at_once: NonZeroUsize) -> Self {
        Self { at_once, by_code: Mutex::default() }
    }

    /// Waits until `code` may be queued. Its turn lasts as long as the result does.
    pub(crate) async fn wait(&self, code: &str) -> Option<OwnedSemaphorePermit> {
        self.semaphore(Digest::of(code)).acquire_owned().await.ok()
    }

    fn semaphore(&self, code: Digest) -> Arc<Semaphore> {
        let mut by_code = self.by_code.lock().unwrap_or_else(PoisonError::into_inner);
        by_code.get(&code).and_then(Weak::upgrade).unwrap_or_else(|| {
            by_code.retain(|_, semaphore| semaphore.strong_count() > 0);
            let semaphore = Arc::new(Semaphore::new(self.at_once.get()));
            by_code.insert(code, Arc::downgrade(&semaphore));
            semaphore
        })
    }
}
