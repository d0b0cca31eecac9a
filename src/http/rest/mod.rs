//! The REST API of the memory: each route is one call of a tool.

mod download;
mod exchange;
mod openapi;
mod request;
mod route;
mod table;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::{BytesRejection, RawPathParamsRejection};
use axum::extract::{OriginalUri, RawPathParams, State};
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, on};
use base::Result;
use serde_json::Value;

use self::exchange::{JSON, call, refuse};
use self::route::Route;
use self::table::ROUTES;
use super::app::{App, refusal};

/// The routes behind the token.
pub fn routes() -> Router<Arc<App>> {
    let router = Router::new().route(download::PATH, get(download::serve));
    ROUTES.iter().fold(router, |router, route| {
        let handler = async move |State(app): State<Arc<App>>,
                                  OriginalUri(uri): OriginalUri,
                                  ids: Result<RawPathParams, RawPathParamsRejection>,
                                  body: Result<Bytes, BytesRejection>| {
            let ids = ids.map_err(|rejection| refusal(rejection.status(), &rejection.body_text()))?;
            let body = body.map_err(|rejection| refusal(rejection.status(), &rejection.body_text()))?;
            answer(&app, route, &uri, &ids, &body).await.map_err(refuse)
        };
        let method = route.method.clone().try_into().expect("the table has only standard methods");
        router.route(route.path, on(method, handler))
    })
}

async fn answer(app: &App, route: &Route, uri: &Uri, ids: &RawPathParams, body: &[u8]) -> Result<Response> {
    request::check_path(route, uri.path())?;
    let arguments = request::arguments(route, ids, uri.query().unwrap_or_default(), body)?;
    let is_toon = arguments.get("format").is_some_and(|format| format == "toon");
    let message = route.message.map(|message| message(&arguments));
    let mut text = call(app, uri, route.tool, arguments).await.map_err(|error| route.reworded(error))?.into_body();
    if let (Some(message), Ok(mut result)) = (message, text.parse::<Value>()) {
        result["message"] = message.into();
        text = result.to_string();
    }
    let media_type = if is_toon { "text/toon; charset=utf-8" } else { JSON };
    Ok((route.success(), [(CONTENT_TYPE, media_type)], text).into_response())
}

/// `/openapi.json`. It holds no data, so it needs no token.
pub async fn description() -> impl IntoResponse {
    static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| openapi::description().to_string());
    ([(CONTENT_TYPE, JSON)], TEXT.as_str())
}
