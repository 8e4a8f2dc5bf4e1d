//! Where the library's work runs: without the GIL, on the threads that were asked for, and within reach of Ctrl-C.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel, sync_channel};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use daymark::{Error, Result, Stop};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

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

/// The threads that wait for a job, each with its process. They are kept, because they keep their buffers.
static IDLE: Mutex<Vec<(u32, Sender<Job>)>> = Mutex::new(Vec::new());

thread_local! {
    /// This thread's own pool, with the number of threads that it was made for.
    static OWN_POOL: RefCell<Option<(usize, ThreadPool)>> = const { RefCell::new(None) };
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
        let asked = stop.clone();
        hand_over(Box::new(move || {
            let outcome = in_pool(|| work(&asked, &|result| drop(sender.send(Ok(result)))));
            outcome.or_else(|error| sender.send(Err(error))).ok();
        }));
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
fn hand_over(job: Job) {
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((_, thread)) = idle().pop_if(|(owner, _)| *owner == process) {
        return thread.send(job).expect("an idle thread is listening");
    }
    std::thread::spawn(move || {
        let (sender, jobs) = channel();
        for job in std::iter::once(job).chain(jobs) {
            job();
            idle().push((process, sender.clone()));
        }
    });
}

fn in_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = THREADS.load(Ordering::Relaxed);
    if threads == 0 && SHARED_POOL.is_this_process() {
        return work();
    }
    OWN_POOL.with_borrow_mut(|own| {
        let pool = match own.take().filter(|own| own.0 == threads) {
            Some((_, pool)) => pool,
            None => ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .map_err(|cause| Error::Invalid(format!("cannot start {threads} threads: {cause}")))?,
        };
        own.insert((threads, pool)).1.install(work)
    })
}
