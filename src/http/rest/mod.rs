//! The REST API of the memory: each route is one call of a tool.

mod download;
mod openapi;
mod request;
mod route;
mod table;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, RawPathParamsRejection};
use axum::extract::{RawPathParams, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, on};
use base::{Error, ErrorKind, Result};
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::reply::Block;
use runtime::schema::Object;
use serde_json::Value;
use tools::memory::{Failure, Noun};

use self::route::Route;
use self::table::ROUTES;
use super::{App, refusal};

const JSON: &str = "application/json";
const TOON: &str = "text/toon";

/// The routes behind the token.
pub fn routes() -> Router<Arc<App>> {
    let router = Router::new().route(download::PATH, get(download::serve));
    ROUTES.iter().fold(router, |router, route| {
        let handler = async move |State(app): State<Arc<App>>,
                                  uri: Uri,
                                  ids: Result<RawPathParams, RawPathParamsRejection>,
                                  body: Result<Bytes, BytesRejection>| {
            match (ids, body) {
                (Ok(ids), Ok(body)) => answer(&app, route, &uri, &ids, &body).await.unwrap_or_else(refuse),
                (Err(rejection), _) => refusal(rejection.status(), &rejection.body_text()),
                (_, Err(rejection)) => refusal(rejection.status(), &rejection.body_text()),
            }
        };
        router.route(route.path, on(route.verb.filter(), handler))
    })
}

async fn answer(app: &App, route: &Route, uri: &Uri, ids: &RawPathParams, body: &[u8]) -> Result<Response> {
    let arguments = request::arguments(route, ids, uri.query().unwrap_or_default(), body)?;
    let is_toon = arguments.get("format").is_some_and(|format| format == "toon");
    let message = route.message.map(|message| message(&arguments));
    let mut text = call(app, uri, route.tool, arguments).await.map_err(|error| route.reworded(error))?;
    if let (Some(message), Ok(mut result)) = (message, text.parse::<Value>()) {
        result["message"] = message.into();
        text = result.to_string();
    }
    let media_type = if is_toon { "text/toon; charset=utf-8" } else { JSON };
    Ok((route.verb.success(), [(CONTENT_TYPE, media_type)], text).into_response())
}

async fn call(app: &App, uri: &Uri, tool: &str, arguments: Object) -> Result<String> {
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

fn refuse(error: Error) -> Response {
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

/// `/openapi.json`. It holds no data, so it needs no token.
pub async fn description() -> impl IntoResponse {
    static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| openapi::description().to_string());
    ([(CONTENT_TYPE, JSON)], TEXT.as_str())
}
