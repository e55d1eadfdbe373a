//! The counts and latencies that Prometheus reads.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    route: &'static str,
    code: u16,
}

type OneLabel = [(&'static str, &'static str); 1];

pub(crate) struct Metrics {
    registry: Registry,
    requests: Family<Answered, Counter>,
    seconds: Family<OneLabel, Histogram>,
    rewards: Family<OneLabel, Counter>,
    programs: Family<OneLabel, Counter>,
    pub(crate) connections: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let (requests, rewards, programs, connections): (
            Family<_, _>,
            Family<_, _>,
            Family<_, _>,
            Gauge,
        ) = Default::default();
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.00025, 2.0, 19));
        let seconds = Family::new_with_constructor(histogram);
        let mut registry = Registry::with_prefix("gradebox");
        registry.register("requests", "Requests, by route and HTTP status", requests.clone());
        registry.register("request_seconds", "The time to answer a request", seconds.clone());
        registry.register("rewards", "Graded samples, by status", rewards.clone());
        registry.register(
            "programs",
            "Programs that were run, by how they ended",
            programs.clone(),
        );
        registry.register("connections", "Open connections", connections.clone());
        let metrics = Self { registry, requests, seconds, rewards, programs, connections };
        // An alert on a rate needs the series to be there before its first event.
        for status in ["pass", "fail", "abstain", "error", "outage"] {
            drop(metrics.rewards.get_or_create(&[("status", status)]));
        }
        metrics
    }

    pub(crate) fn count_request(&self, route: &'static str, status: StatusCode, time: Duration) {
        self.requests.get_or_create(&Answered { route, code: status.as_u16() }).inc();
        self.seconds.get_or_create(&[("route", route)]).observe(time.as_secs_f64());
    }

    pub(crate) fn count_reward(&self, status: &'static str) {
        self.rewards.get_or_create(&[("status", status)]).inc();
    }

    pub(crate) fn count_program(&self, status: &'static str) {
        self.programs.get_or_create(&[("status", status)]).inc();
    }

    /// Returns all the metrics in the OpenMetrics text format.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}
