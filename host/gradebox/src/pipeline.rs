//! Works through a stream on several threads, keeping its order and holding little of it.

use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gradebox_sandbox::THREAD_STACK;
use gradebox_suite::Row;

use crate::{Error, Result};

/// Long enough that handing a batch over costs nothing, and short enough that cores finish together.
const BATCH_TIME: Duration = Duration::from_millis(2);
const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 8;

/// How work is shared out.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub(crate) threads: NonZeroUsize,
    batch_rows: usize,
    /// How far each worker may run ahead of a slow batch.
    batches_ahead: usize,
}

impl Pace {
    /// For work that may wait on a network, where one row must not hold up the rest of a batch.
    pub(crate) fn one_by_one(threads: NonZeroUsize) -> Self {
        Self { threads, batch_rows: 1, batches_ahead: 128 }
    }
}

impl From<NonZeroUsize> for Pace {
    fn from(threads: NonZeroUsize) -> Self {
        Self { threads, batch_rows: BATCH_ROWS, batches_ahead: BATCHES_AHEAD }
    }
}

/// A thread that panicked has already ended the work, so what it left is of no concern.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn no_thread(cause: std::io::Error) -> Error {
    Error::new(format!("cannot start a thread: {cause}"))
        .help("ask for fewer `--jobs`, or less `concurrency`")
}

/// A piece of work.
pub(crate) trait Job: Send {
    /// How much memory it holds.
    fn bytes(&self) -> usize;
}

impl Job for Row {
    fn bytes(&self) -> usize {
        self.json().len()
    }
}

/// A position in something that is in memory anyway.
impl Job for usize {
    fn bytes(&self) -> usize {
        0
    }
}

/// Each batch's results, in the order in which the batches were read.
type Queue<T> = SyncSender<Receiver<Vec<Result<T>>>>;

/// Gives `sink` what `work` makes of each row, in order. It stops at the first error.
pub(crate) fn for_each<J: Job, T: Send>(
    pace: Pace,
    rows: impl Iterator<Item = Result<J>> + Send,
    work: impl Fn(J) -> Result<T> + Sync,
    mut sink: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let rows = Mutex::new(rows.fuse());
    thread::scope(|scope| {
        let (queue, batches) = sync_channel(pace.threads.get() * pace.batches_ahead);
        for _ in 0..pace.threads.get() {
            let (rows, queue, work) = (&rows, queue.clone(), &work);
            let worker =
                thread::Builder::new().name("gradebox-worker".into()).stack_size(THREAD_STACK);
            worker
                .spawn_scoped(scope, move || serve(rows, &queue, pace.batch_rows, work))
                .map_err(no_thread)?;
        }
        drop(queue);
        // A batch is lost only if its worker panicked, which the scope passes on.
        let results = batches.into_iter().map_while(|batch| batch.recv().ok()).flatten();
        results.into_iter().try_for_each(|result| sink(result?))
    })
}

fn serve<J: Job, T>(
    rows: &Mutex<impl Iterator<Item = Result<J>>>,
    queue: &Queue<T>,
    most_rows: usize,
    work: impl Fn(J) -> Result<T>,
) {
    let mut size = 1;
    while let Ok(mut rows) = rows.lock() {
        let batch = take(&mut *rows, size);
        let (results, receiver) = sync_channel(1);
        if batch.is_empty() || queue.send(receiver).is_err() {
            return;
        }
        drop(rows);
        let started = Instant::now();
        results.send(batch.into_iter().map(|row| work(row?)).collect()).ok();
        size = if started.elapsed() < BATCH_TIME { size * 2 } else { size / 2 }.clamp(1, most_rows);
    }
}

fn take<J: Job>(rows: &mut impl Iterator<Item = Result<J>>, most: usize) -> Vec<Result<J>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < most && bytes < BATCH_BYTES {
        let Some(row) = rows.next() else { break };
        bytes += row.as_ref().map_or(BATCH_BYTES, J::bytes);
        batch.push(row);
    }
    batch
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use gradebox_suite::Rows;

    use super::*;

    const JOBS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    fn rows(count: usize) -> Rows {
        Rows::new(Cursor::new("{}\n".repeat(count)), "rows.jsonl".as_ref()).unwrap()
    }

    #[test]
    fn results_keep_their_order_when_some_are_slow() {
        let work = |row: Row| {
            thread::sleep(Duration::from_millis(if row.line().is_multiple_of(500) {
                10
            } else {
                0
            }));
            Ok(row.line())
        };
        let mut lines = Vec::new();
        let sink = |line| {
            lines.push(line);
            Ok(())
        };
        for_each(JOBS.into(), rows(5000), work, sink).unwrap();
        assert_eq!(lines, (1..=5000).collect::<Vec<_>>());
    }

    #[test]
    fn the_first_error_stops_the_reading() {
        let worked = AtomicUsize::new(0);
        let work = |row: Row| {
            worked.fetch_add(1, Ordering::Relaxed);
            if row.line() < 7 { Ok(()) } else { Err(Error::new(row.line().to_string())) }
        };
        assert_eq!(for_each(JOBS.into(), rows(1_000_000), work, Ok).unwrap_err().message, "7");
        assert!(worked.into_inner() <= (BATCHES_AHEAD + 4) * JOBS.get() * BATCH_ROWS);
    }
}
