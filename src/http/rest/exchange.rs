//! Calling a tool for a route, and the HTTP status for its failure.

use axum::http::{StatusCode, Uri};
use axum::response::Response;
use base::{Error, ErrorKind, Result};
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::reply::Output;
use runtime::schema::Object;
use serde_json::Value;

use crate::http::app::{App, refusal};

pub const JSON: &str = "application/json";
pub const TOON: &str = "text/toon";

pub async fn call(app: &App, uri: &Uri, tool: &str, arguments: Object) -> Result<Output> {
    let output = app.server.call(&app.caller(Audience::Programs, uri)?, Request::new(tool, arguments)).await;
    let Some(kind) = output.failure else { return Ok(output) };
    let message = match output.missing {
        Some(noun) => format!("{noun} not found"),
        // Memory words its failures as JSON, and the call path as text.
        None => match output.body().parse::<Value>().unwrap_or_default()["message"].as_str() {
            Some(message) => message.into(),
            None => output.into_body(),
        },
    };
    Err(Error::new(kind, message))
}

pub fn refuse(error: Error) -> Response {
    let status = match error.kind {
        ErrorKind::Invalid => StatusCode::BAD_REQUEST,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Denied => StatusCode::FORBIDDEN,
        ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::Busy | ErrorKind::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Failed => StatusCode::INTERNAL_SERVER_ERROR,
    };
    refusal(status, &error.message)
}
