//! Calling a tool for a route, and the HTTP status for its failure.

use axum::http::{StatusCode, Uri};
use axum::response::Response;
use base::{Error, ErrorKind, Result};
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::reply::Block;
use runtime::schema::Object;
use tools::memory::{Failure, Noun};

use crate::http::app::{App, refusal};

pub const JSON: &str = "application/json";
pub const TOON: &str = "text/toon";

pub async fn call(app: &App, uri: &Uri, tool: &str, arguments: Object) -> Result<String> {
    let output = app.server.call(&app.caller(Audience::Programs, uri)?, Request::new(tool, arguments)).await;
    let Some(Block::Text(text)) = output.blocks.into_iter().next() else {
        return Err(Error::failed(format!("{tool} gave no result")));
    };
    match output.failure {
        None => Ok(text),
        Some(kind) => {
            Err(Error::new(kind, serde_json::from_str(&text).map_or(text, |failure: Failure| failure.message)))
        }
    }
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
    match Noun::of_message(&error.message).filter(|_| error.kind == ErrorKind::NotFound) {
        Some(Noun(noun)) => refusal(status, &format!("{noun} not found")),
        None => refusal(status, &error.message),
    }
}
