//! What all requests share, and the three ways in which they do blocking work.

use std::sync::Arc;

use daymark::{Catalog, Detector, FindOptions, Guide, Identifier, Route, Weights};
use tokio::sync::Semaphore;

use crate::Limits;
use crate::access::Access;
use crate::observe::Metrics;
use crate::problem::Result;
use crate::queue::Queue;
use crate::recent::Recent;

/// Catalog lookups that run at once, which leaves some of its connections to recognition, and those that may wait.
const LOOKUPS: [usize; 2] = [4, 256];

/// Changes that run at once. The catalog commits one at a time, while the other learns its photo.
const CHANGES: usize = 2;

/// How many are kept for the next request. Each holds the models of the views that it looks for.
const DETECTORS: usize = 4;
const GUIDES: usize = 32;

pub struct Service {
    pub catalog: Catalog,
    pub identifier: Arc<Identifier>,
    pub access: Access,
    pub limits: Limits,
    pub metrics: Metrics,
    /// A permit for each byte of the request bodies that are held.
    pub body_budget: Arc<Semaphore>,
    pub recognitions: Queue,
    pub changes: Queue,
    pub lookups: Queue,
    /// By the catalog's revision, the landmarks that were named, and the options.
    pub detectors: Recent<(i64, Vec<String>, FindOptions), Detector>,
    /// By the catalog's revision and the route.
    pub guides: Recent<(i64, Route), Guide>,
}

impl Service {
    pub fn new(catalog: Catalog, access: Access, limits: Limits) -> daymark::Result<Self> {
        let threads = rayon::current_num_threads();
        let waiting = threads * limits.queue_per_thread;
        // Missing weights should stop the start, and not the first photo by night.
        catalog.neural()?.as_ref().map(Weights::network).transpose()?;
        Ok(Self {
            identifier: Identifier::new(catalog.clone())?.into(),
            catalog,
            access,
            limits,
            metrics: Metrics::new(),
            body_budget: Semaphore::new(limits.bodies_bytes).into(),
            recognitions: Queue::new(threads, waiting, limits.timeout),
            changes: Queue::new(CHANGES, waiting, limits.timeout),
            lookups: Queue::new(LOOKUPS[0], LOOKUPS[1], limits.timeout),
            detectors: Recent::new(DETECTORS),
            guides: Recent::new(GUIDES),
        })
    }

    /// Runs work on pixels, on the recognition threads, whose buffers are already warm.
    pub async fn recognise<T: Send + 'static>(self: &Arc<Self>, work: impl Work<T>) -> Result<T> {
        let service = self.clone();
        self.recognitions.run(move || rayon::scope(|_| work(&service))).await
    }

    /// Changes the catalog, and then the index, so that the next photo need not wait for that.
    pub async fn change<T: Send + 'static>(self: &Arc<Self>, work: impl Work<T>) -> Result<T> {
        let service = self.clone();
        // The change stands even if this fails, and the next reader of the index then makes up for it.
        self.changes.run(move || work(&service).inspect(|_| drop(service.identifier.update()))).await
    }

    /// Reads the catalog, without waiting behind photos.
    pub async fn look_up<T: Send + 'static>(self: &Arc<Self>, work: impl Work<T>) -> Result<T> {
        let service = self.clone();
        self.lookups.run(move || work(&service)).await
    }
}

/// Blocking work that a request hands over.
pub trait Work<T>: FnOnce(&Service) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&Service) -> Result<T> + Send + 'static> Work<T> for F {}
