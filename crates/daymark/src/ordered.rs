//! Parallel work whose results are handed over in order, as they come, in bounded memory.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};

use crate::Result;

/// How many small items each thread may be ahead, so that one slow item, or a slow `emit`, stalls nobody.
const AHEAD_PER_THREAD: usize = 32;

/// Runs `work` on every core, and `emit` on this thread with each result in the order of `items`.
///
/// No more items are worked on at once than there are threads. It stops at the first error from `emit`.
pub fn for_each_ordered<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    emit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    for_each_ordered_within(AHEAD_PER_THREAD * rayon::current_num_threads(), items, work, emit)
}

/// As [`for_each_ordered`], for large items or results: no more than `window` are taken and not yet emitted.
pub fn for_each_ordered_within<I: Send, T: Send>(
    window: usize,
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    mut emit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut items = items.into_iter().fuse().enumerate();
    if rayon::current_thread_index().is_some() {
        // One of the pool's own threads must not sleep until the pool has done something.
        return items.try_for_each(|(_, item)| emit(work(item)));
    }
    let queue = Queue(Mutex::new((VecDeque::new(), 0)));
    let (sender, results) = mpsc::channel();
    let drain = || {
        while let Some((number, item)) = queue.pop() {
            sender.send((number, catch_unwind(AssertUnwindSafe(|| work(item))))).ok();
        }
    };
    rayon::in_place_scope(|scope| {
        let (mut taken, mut emitted, mut done) = (0, 0, BTreeMap::new());
        loop {
            if let Some(item) = (taken - emitted < window.max(1)).then(|| items.next()).flatten() {
                taken += 1;
                if queue.push(item) {
                    scope.spawn(|_| drain());
                }
            } else if taken == emitted {
                return Ok(());
            } else {
                done.extend(results.recv());
            }
            done.extend(results.try_iter());
            while let Some(result) = done.remove(&emitted) {
                emitted += 1;
                emit(result.unwrap_or_else(|panic| resume_unwind(panic))).inspect_err(|_| queue.clear())?;
            }
        }
    })
}

/// The waiting items, and the number of jobs that are draining them.
///
/// With a job for each item, a thread that waits inside one item's own parallel work would start another item, and
/// there would be no bound on the large photos that are open at once.
struct Queue<I>(Mutex<(VecDeque<I>, usize)>);

impl<I> Queue<I> {
    /// Adds an item, and tells whether a further job should start.
    fn push(&self, item: I) -> bool {
        let (waiting, jobs) = &mut *self.0.lock().expect("nothing panics under the lock");
        waiting.push_back(item);
        let room = *jobs < rayon::current_num_threads();
        *jobs += usize::from(room);
        room
    }

    /// The next item. Without one, the job that asked must end.
    fn pop(&self) -> Option<I> {
        let (waiting, jobs) = &mut *self.0.lock().expect("nothing panics under the lock");
        *jobs -= usize::from(waiting.is_empty());
        waiting.pop_front()
    }

    fn clear(&self) {
        self.0.lock().expect("nothing panics under the lock").0.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use super::*;
    use crate::Error;

    #[test]
    fn results_keep_their_order_and_the_window() {
        let (taken, mut emitted) = (Cell::new(0), Vec::new());
        let uneven = |n: u64| {
            std::thread::sleep(Duration::from_micros(n % 3 * 300));
            n
        };
        let items = (0..60).inspect(|_| taken.set(taken.get() + 1));
        let emit = |n| {
            assert!(taken.get() - n <= 4);
            emitted.push(n);
            Ok(())
        };
        for_each_ordered_within(4, items, uneven, emit).unwrap();
        assert!(emitted.into_iter().eq(0..60));
    }

    #[test]
    fn an_error_stops_an_endless_stream() {
        let emit = |n| if n < 10 { Ok(()) } else { Err(Error::Invalid("enough".into())) };
        assert!(for_each_ordered(0.., |n: u64| n, emit).is_err());
    }

    #[test]
    #[should_panic(expected = "in the work")]
    fn a_panic_reaches_the_caller() {
        for_each_ordered(0..4, |n| assert!(n != 2, "in the work"), |()| Ok(())).unwrap();
    }
}
