//! Logs and metrics. They tell a request's route and outcome, and never its address, sender, photo, position or answer.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use daymark::Status;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use crate::service::Service;

/// Any other method is counted as `other`, so that clients cannot make up new series.
const METHODS: [&str; 5] = ["GET", "HEAD", "POST", "PUT", "DELETE"];

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    registry: Registry,
    requests: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    identifications: Family<Labels<1>, Counter>,
    queues: Family<Labels<1>, Gauge>,
}

impl Metrics {
    pub fn new() -> Self {
        let (requests, identifications, queues) = (Family::default(), Family::default(), Family::default());
        let durations: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.0, 16)));
        let mut registry = Registry::with_prefix("daymark");
        registry.register("requests", "Requests answered", requests.clone());
        registry.register_with_unit("request_duration", "Time to answer", Unit::Seconds, durations.clone());
        registry.register("identifications", "Photos asked about", identifications.clone());
        registry.register("queue_length", "Requests waiting or being worked on", queues.clone());
        Self { registry, requests, durations, identifications, queues }
    }

    pub fn count_identification(&self, status: Status) {
        self.identifications.get_or_create(&[("status", status.to_string())]).inc();
    }

    /// All of them, in the OpenMetrics text format.
    pub fn text(&self, service: &Service) -> String {
        let queues =
            [("recognitions", &service.recognitions), ("changes", &service.changes), ("lookups", &service.lookups)];
        for (name, queue) in queues {
            self.queues.get_or_create(&[("queue", name.into())]).set(queue.length() as i64);
        }
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}

pub async fn observe(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    let method = METHODS.into_iter().find(|&method| request.method() == method).unwrap_or("other");
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    tracing::info!(method, route, status, ms = elapsed.as_micros() as f64 / 1e3, "request");
    service.metrics.durations.get_or_create(&[("route", route.clone())]).observe(elapsed.as_secs_f64());
    service
        .metrics
        .requests
        .get_or_create(&[("method", method.into()), ("route", route), ("status", status.to_string())])
        .inc();
    response
}
