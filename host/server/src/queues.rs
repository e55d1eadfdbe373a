//! Runs work on plain threads, so that slow work does not hold up quick work.
//!
//! Each queue has threads of its own. Work starts in the first, and when it outlasts a queue's time
//! slice it is given up and starts again in the next. That costs an endless program a little more,
//! and holds no memory for it while it waits.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use gradebox::reward::{THREAD_STACK, within_time_slice};
use gradebox::{Error, ErrorKind};
use tokio::sync::oneshot;

use crate::failure::Failure;

/// How many queues there are.
pub const QUEUES: NonZeroUsize = NonZeroUsize::new(3).expect("it is not 0");

const TIME_SLICES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(1500)];

/// The last queue is this many times shorter, so that endless work cannot hold every connection.
const LAST_QUEUE_DIVISOR: usize = 8;

/// Work, and the way back to the request that waits for it.
trait Job: Send {
    /// Does the work and answers. Returns the job if `slice` ran out first.
    fn run(self: Box<Self>, slice: Option<Duration>) -> Option<Box<dyn Job>>;

    fn refuse(self: Box<Self>);
}

struct Waiting<F, T> {
    work: F,
    reply: oneshot::Sender<Result<T, Failure>>,
}

impl<F, T> Job for Waiting<F, T>
where
    F: FnMut() -> gradebox::Result<T> + Send + 'static,
    T: Send + 'static,
{
    fn run(mut self: Box<Self>, slice: Option<Duration>) -> Option<Box<dyn Job>> {
        // The client may have gone while the job waited.
        if self.reply.is_closed() {
            return None;
        }
        let panicked = |_| Err(Error::new("gradebox panicked").with_kind(ErrorKind::Bug));
        let mut work = || catch_unwind(AssertUnwindSafe(&mut self.work)).unwrap_or_else(panicked);
        let result = match slice {
            Some(slice) => within_time_slice(slice, work),
            None => Some(work()),
        };
        let Some(result) = result else { return Some(self) };
        self.reply.send(result.map_err(Failure::Internal)).ok();
        None
    }

    fn refuse(self: Box<Self>) {
        self.reply.send(Err(Failure::Busy("too many samples are waiting"))).ok();
    }
}

/// The way into one queue.
#[derive(Clone)]
pub(crate) struct Queue(SyncSender<Box<dyn Job>>);

impl Queue {
    /// Starts all the queues, and returns the first. It has `first_threads`, and each other one has `jobs`.
    pub(crate) fn start(
        first_threads: NonZeroUsize,
        jobs: NonZeroUsize,
        length: NonZeroUsize,
    ) -> gradebox::Result<Self> {
        let [short, long] = TIME_SLICES;
        let last = Self::with_threads(jobs, length.get().div_ceil(LAST_QUEUE_DIVISOR), None)?;
        let middle = Self::with_threads(jobs, length.get(), Some((long, last)))?;
        Self::with_threads(first_threads, length.get(), Some((short, middle)))
    }

    /// `next` is this queue's time slice, and where work goes that outlasts it.
    fn with_threads(
        threads: NonZeroUsize,
        length: usize,
        next: Option<(Duration, Self)>,
    ) -> gradebox::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(length);
        let receiver = Arc::new(Mutex::new(receiver));
        for _ in 0..threads.get() {
            let (receiver, next) = (Arc::clone(&receiver), next.clone());
            let builder = thread::Builder::new().name("gradebox-worker".into());
            let started = builder.stack_size(THREAD_STACK).spawn(move || work(&receiver, next));
            started.map_err(|cause| Error::new(format!("cannot start a thread: {cause}")))?;
        }
        Ok(Self(sender))
    }

    /// Queues `work` at once, and returns its result to wait for. It may be called more than once.
    pub(crate) fn run<T, F>(&self, work: F) -> impl Future<Output = Result<T, Failure>> + use<T, F>
    where
        F: FnMut() -> gradebox::Result<T> + Send + 'static,
        T: Send + 'static,
    {
        let (reply, result) = oneshot::channel();
        self.push(Box::new(Waiting { work, reply }));
        async { result.await.unwrap_or(Err(Failure::Busy("the server is stopping"))) }
    }

    fn push(&self, job: Box<dyn Job>) {
        if let Err(TrySendError::Full(job) | TrySendError::Disconnected(job)) = self.0.try_send(job)
        {
            job.refuse();
        }
    }
}

fn work(jobs: &Mutex<Receiver<Box<dyn Job>>>, next: Option<(Duration, Queue)>) {
    let take = || jobs.lock().ok()?.recv().ok();
    while let Some(job) = take() {
        if let Some(unfinished) = job.run(next.as_ref().map(|(slice, _)| *slice))
            && let Some((_, queue)) = &next
        {
            queue.push(unfinished);
        }
    }
}
