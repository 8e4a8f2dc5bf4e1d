//! Where the library's work runs: without the GIL, on the threads that were asked for, and within reach of Ctrl-C.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use daymark::{Error, Result, Stop};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::errors::Outcome;

/// How long Ctrl-C may go unnoticed.
const POLL: Duration = Duration::from_millis(50);

/// How long interrupted work has to finish the item in hand, before it is left to do so in the background.
const GRACE: Duration = Duration::from_secs(1);

/// The threads of each call, or 0 for one pool that all calls share.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// The process that first used something which has threads of its own. A fork of it has none of them.
pub struct Owner(OnceLock<u32>);

static SHARED_POOL: Owner = Owner::new();

type Job = Box<dyn FnOnce() + Send>;

/// A thread's process, and the value of [`THREADS`] that it serves.
type Kind = (u32, usize);

/// The threads that wait for a job. They are kept, because they keep their buffers.
static IDLE: Mutex<Vec<(Kind, Sender<Job>)>> = Mutex::new(Vec::new());

thread_local! {
    static OWN_POOL: OnceCell<Result<ThreadPool, ThreadPoolBuildError>> = const { OnceCell::new() };
}

impl Owner {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn is_this_process(&self) -> bool {
        *self.0.get_or_init(std::process::id) == std::process::id()
    }
}

#[pyfunction]
pub fn set_threads(threads: usize) {
    THREADS.store(threads, Ordering::Relaxed);
}

/// As [`run`], but on the calling thread if the work `is_brief`: waking another would cost a tenth of a frame's time.
pub fn run_here_if<T: Send + 'static>(
    py: Python<'_>,
    is_brief: bool,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Outcome<T> {
    let threads = THREADS.load(Ordering::Relaxed);
    // A thread that has once been a pool of one stays so, and cannot serve another setting.
    let can_serve =
        threads == 1 || threads == 0 && rayon::current_thread_index().is_none() && SHARED_POOL.is_this_process();
    if is_brief && can_serve { Ok(py.detach(|| in_pool(threads, work))?) } else { run(py, |_| work()) }
}

/// Runs `work` on another thread, and waits for it. On Ctrl-C it is asked to stop, and `KeyboardInterrupt` is raised.
pub fn run<T: Send + 'static>(py: Python<'_>, work: impl FnOnce(&Stop) -> Result<T> + Send + 'static) -> Outcome<T> {
    let stream = Stream::start(1, |stop, send| work(stop).map(send));
    stream.next(py)?.ok_or_else(|| PyRuntimeError::new_err("Daymark's worker thread has panicked").into())
}

/// Results from a thread of their own, which stops when this is dropped.
pub struct Stream<T> {
    results: Mutex<Receiver<Result<T>>>,
    stop: Stop,
}

impl<T: Send + 'static> Stream<T> {
    /// Starts `work`, which may be `ahead` of the reader by so many results.
    pub fn start(ahead: usize, work: impl FnOnce(&Stop, &dyn Fn(T)) -> Result<()> + Send + 'static) -> Self {
        let ((sender, results), stop) = (sync_channel(ahead), Stop::default());
        let (asked, threads) = (stop.clone(), THREADS.load(Ordering::Relaxed));
        hand_over(
            threads,
            Box::new(move || {
                let outcome = in_pool(threads, || work(&asked, &|result| drop(sender.send(Ok(result)))));
                outcome.or_else(|error| sender.send(Err(error))).ok();
            }),
        );
        Self { results: Mutex::new(results), stop }
    }

    pub fn next(&self, py: Python<'_>) -> Outcome<Option<T>> {
        let wait = |time| py.detach(|| self.results.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(time));
        loop {
            match wait(POLL) {
                Ok(result) => return Ok(Some(result?)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                    self.stop.request();
                    wait(GRACE).ok();
                })?,
            }
        }
    }
}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        self.stop.request();
    }
}

/// Gives `job` to an idle thread, or to a new one.
fn hand_over(threads: usize, job: Job) {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let kind = (std::process::id(), threads);
    if let Some((_, thread)) = idle().extract_if(.., |(other, _)| *other == kind).next() {
        return thread.send(job).expect("an idle thread is listening");
    }
    std::thread::spawn(move || {
        let (sender, jobs) = channel();
        for job in std::iter::once(job).chain(jobs) {
            job();
            idle().push((kind, sender.clone()));
        }
    });
}

/// Runs `work` in the shared pool, or in this thread's own. A pool of one is the thread itself.
fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if threads == 0 && SHARED_POOL.is_this_process() {
        return work();
    }
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    let builder = if threads == 1 { builder.use_current_thread() } else { builder };
    OWN_POOL.with(|own| match own.get_or_init(|| builder.build()) {
        Ok(pool) => pool.install(work),
        Err(cause) => Err(Error::Invalid(format!("cannot start {threads} threads: {cause}"))),
    })
}
