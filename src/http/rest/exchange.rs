//! Calling a tool for a route, and the HTTP status for its failure.

use axum::http::{StatusCode, Uri};
use axum::response::Response;
use base::{Error, ErrorKind, Result};
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::reply::Output;
use runtime::schema::Object;
use tools::memory::Failure;

use crate::http::app::{App, refusal};

pub const JSON: &str = "application/json";
pub const TOON: &str = "text/toon";

pub async fn call(app: &App, uri: &Uri, tool: &str, arguments: Object) -> Result<Output> {
    let output = app.server.call(&app.caller(Audience::Programs, uri)?, Request::new(tool, arguments)).await;
    let Some(kind) = output.failure else { return Ok(output) };
    let message = match (output.missing, serde_json::from_str::<Failure>(output.body())) {
        (Some(noun), _) => format!("{noun} not found"),
        (None, Ok(failure)) => failure.message,
        (None, Err(_)) => output.body().into(),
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
