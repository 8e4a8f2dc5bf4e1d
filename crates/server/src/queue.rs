//! Blocking work, a few pieces at a time, first come first served, and refused at once when too many wait.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use tokio::sync::Semaphore;

use crate::problem::{Problem, Result};

pub struct Queue {
    /// A permit for each piece of work that is waiting or running.
    places: Arc<Semaphore>,
    capacity: usize,
    turns: Arc<Semaphore>,
    timeout: Duration,
}

impl Queue {
    pub fn new(running: usize, waiting: usize, timeout: Duration) -> Self {
        let capacity = running + waiting;
        Self { places: Semaphore::new(capacity).into(), capacity, turns: Semaphore::new(running).into(), timeout }
    }

    /// How many pieces of work are waiting or running.
    pub fn length(&self) -> usize {
        self.capacity - self.places.available_permits()
    }

    /// Refuses now what [`Queue::run`] would refuse, before its body has been read.
    pub fn check_room(&self) -> Result<()> {
        if self.places.available_permits() == 0 { Err(Problem::busy()) } else { Ok(()) }
    }

    /// Runs `work` in its turn. Work that nobody waits for any more is not started, and keeps its turn once it has.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let place = self.places.clone().try_acquire_owned().map_err(|_| Problem::busy())?;
        let in_turn = async {
            let turn = self.turns.clone().acquire_owned().await;
            tokio::task::spawn_blocking(move || {
                let _held = (place, turn);
                work()
            })
            .await
        };
        match tokio::time::timeout(self.timeout, in_turn).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_panic)) => {
                Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "a fault in Daymark; its log has the details"))
            }
            Err(_) => {
                Err(Problem::unavailable("the answer took too long; a change may still be made, and is safe to repeat"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn a_full_queue_refuses_and_then_recovers() {
        let queue = Queue::new(1, 1, Duration::from_secs(60));
        let (release, held) = mpsc::channel::<()>();
        let (first, second, third) = tokio::join!(
            biased;
            queue.run(move || Ok(held.recv().is_err())),
            queue.run(|| Ok(2)),
            async {
                let refused = queue.check_room().is_err() && queue.run(|| Ok(3)).await.is_err();
                drop(release);
                refused
            }
        );
        assert_eq!((first.unwrap(), second.unwrap(), third), (true, 2, true));
        assert!(queue.run::<()>(|| panic!("in the work")).await.is_err());
        assert_eq!((queue.run(|| Ok(4)).await.unwrap(), queue.length()), (4, 0));
    }
}
