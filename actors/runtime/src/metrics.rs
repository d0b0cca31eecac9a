//! Counts and latencies of calls, for `/metrics` and the dashboard.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

/// The upper bounds of the latency buckets, in seconds; one more bucket holds the rest.
pub const BUCKET_SECONDS: [f64; 16] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0];
pub const INTERVAL_SECONDS: i64 = 10;
const KEPT_INTERVALS: usize = 360;

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Metrics {
    pub tools: BTreeMap<String, ToolMetrics>,
    /// The latest intervals that had a call, oldest first.
    pub timeline: VecDeque<Interval>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct ToolMetrics {
    pub calls: u64,
    pub errors: u64,
    pub seconds: f64,
    pub buckets: [u64; BUCKET_SECONDS.len() + 1],
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Interval {
    /// Unix seconds.
    pub start: i64,
    pub calls: u64,
    pub errors: u64,
}

impl Metrics {
    pub(crate) fn record(&mut self, tool: &str, took: Duration, failed: bool) {
        let seconds = took.as_secs_f64();
        let totals = self.tools.entry(tool.into()).or_default();
        totals.calls += 1;
        totals.errors += u64::from(failed);
        totals.seconds += seconds;
        totals.buckets[BUCKET_SECONDS.partition_point(|bound| *bound < seconds)] += 1;

        let start = jiff::Timestamp::now().as_second() / INTERVAL_SECONDS * INTERVAL_SECONDS;
        match self.timeline.back_mut().filter(|latest| latest.start == start) {
            Some(latest) => {
                latest.calls += 1;
                latest.errors += u64::from(failed);
            }
            None => self.timeline.push_back(Interval { start, calls: 1, errors: failed.into() }),
        }
        if self.timeline.len() > KEPT_INTERVALS {
            self.timeline.pop_front();
        }
    }
}
