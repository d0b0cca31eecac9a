//! `/health`, and `/metrics` in Prometheus's text format.

use std::fmt::Write;
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use runtime::metrics::BUCKET_SECONDS;
use serde_json::{Value, json};

use super::app::App;

pub async fn health(State(app): State<Arc<App>>) -> Json<Value> {
    let (uptime, timestamp) = (app.started.elapsed().as_secs_f64(), format!("{:.3}", jiff::Timestamp::now()));
    Json(json!({"status": "ok", "project": "better-mcp", "uptime": uptime, "timestamp": timestamp}))
}

pub async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    let tools = app.server.metrics().lock().tools.clone();
    let mut text = String::new();
    let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, f64)>| {
        _ = writeln!(text, "# HELP better_mcp_{name} {help}\n# TYPE better_mcp_{name} {kind}");
        samples.iter().for_each(|(rest, value)| _ = writeln!(text, "better_mcp_{name}{rest} {value}"));
    };
    let restarts: u32 = app.server.actor_states().iter().map(|actor| actor.restarts).sum();
    let unlabelled = |value: f64| vec![(String::new(), value)];
    family("uptime_seconds", "gauge", "Time since HTTP started.", unlabelled(app.started.elapsed().as_secs_f64()));
    family("agents", "gauge", "Agents present.", unlabelled(app.server.agents().len() as f64));
    family("actor_restarts_total", "counter", "Actors restarted after a panic.", unlabelled(restarts.into()));

    let (mut calls, mut errors, mut durations) = (Vec::new(), Vec::new(), Vec::new());
    for (name, tool) in &tools {
        let label = format!("tool={}", json!(name));
        calls.push((format!("{{{label}}}"), tool.calls as f64));
        errors.push((format!("{{{label}}}"), tool.errors as f64));
        let mut at_most = 0;
        for (bound, count) in BUCKET_SECONDS.iter().map(f64::to_string).chain(["+Inf".into()]).zip(tool.buckets) {
            at_most += count;
            durations.push((format!("_bucket{{{label},le=\"{bound}\"}}"), at_most as f64));
        }
        durations.push((format!("_sum{{{label}}}"), tool.seconds));
        durations.push((format!("_count{{{label}}}"), tool.calls as f64));
    }
    family("calls_total", "counter", "Tool calls.", calls);
    family("call_errors_total", "counter", "Tool calls that failed.", errors);
    family("call_duration_seconds", "histogram", "Time from a call's arrival to its reply.", durations);
    ([(CONTENT_TYPE, "text/plain; version=0.0.4")], text)
}
