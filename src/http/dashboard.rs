//! The dashboard's routes: signing in, and calls made as the person.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::schema::Object;
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::{App, Handled, refusal};
use super::token::bearer;

const MAX_BODY_BYTES: usize = 64 << 10;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/dashboard/sign-in", post(sign_in))
        .route("/dashboard/call/{operation}", post(call))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}

#[derive(Deserialize)]
struct Link {
    code: String,
}

async fn sign_in(State(app): State<Arc<App>>, Json(link): Json<Link>) -> Handled {
    let credential = app.sign_ins.redeem(&link.code).ok_or_else(signed_out)?;
    Ok(Json(json!({"credential": credential})).into_response())
}

fn signed_out() -> Response {
    refusal(StatusCode::UNAUTHORIZED, "This needs a person: `better-mcp dashboard` gives a new sign-in link.")
}

async fn call(
    State(app): State<Arc<App>>,
    Path(operation): Path<String>,
    uri: Uri,
    headers: HeaderMap,
    Json(arguments): Json<Object>,
) -> Handled {
    bearer(&headers).is_some_and(|given| app.sign_ins.accepts(given)).ok_or_else(signed_out)?;
    let failure = |message: &str| refusal(StatusCode::BAD_REQUEST, message);
    let caller = app.caller(Audience::Person, &uri).map_err(|error| failure(&error.message))?;
    let output = app.server.call(&caller, Request::new(operation, arguments)).await;
    match output.failure {
        None if output.blocks.len() > 1
            && let Ok(mut reply) = output.decode::<Object>() =>
        {
            reply.insert("notices".into(), json!(Vec::from_iter(output.notices())));
            Ok(Json(reply).into_response())
        }
        None => Ok(([(CONTENT_TYPE, "application/json")], output.into_body()).into_response()),
        // Memory words its failures as JSON already.
        Some(_) if let Ok(json) = output.body().parse::<Value>() => {
            Err((StatusCode::BAD_REQUEST, Json(json)).into_response())
        }
        Some(_) => Err(failure(output.body())),
    }
}
