//! Keeps from a client's event streams what its revision of MCP does not know.

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use futures::TryStreamExt;
use serde_json::Value;

use crate::mcp::message::Envelope;

/// The first revision in which a stream may hold an event with no data.
const FIRST_WITH_EMPTY_EVENTS: &str = "2025-11-25";

/// A handshake names its revision in the body, and later requests do in a header, which the oldest clients lack.
pub fn takes_empty_events(headers: &HeaderMap, body: &[u8]) -> bool {
    let handshake = Envelope::of(body).is("initialize").then(|| serde_json::from_slice::<Value>(body).ok()).flatten();
    let revision = match &handshake {
        Some(handshake) => handshake["params"]["protocolVersion"].as_str(),
        None => headers.get("mcp-protocol-version").and_then(|revision| revision.to_str().ok()),
    };
    revision.is_some_and(|revision| revision >= FIRST_WITH_EMPTY_EVENTS)
}

/// Older clients parse every event as a message, and log an error for an empty one.
pub fn without_empty_events(response: Response) -> Response {
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "text/event-stream") {
        return response;
    }
    response.map(|body| {
        Body::from_stream(body.into_data_stream().try_filter_map(async |event| Ok(for_older_client(event))))
    })
}

/// rmcp writes each event as one piece.
fn for_older_client(event: Bytes) -> Option<Bytes> {
    if event.starts_with(b":") {
        // The Python client takes the blank line after a keep-alive comment for an empty event.
        return Some(Bytes::from_static(b":\n"));
    }
    let has_data = |line: &[u8]| line.strip_prefix(b"data:").is_some_and(|data| !data.trim_ascii_start().is_empty());
    event.split(|byte| *byte == b'\n').any(has_data).then_some(event)
}
