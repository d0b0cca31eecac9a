//! The dashboard's way in: one-time sign-in links, and calls made as the person.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use runtime::agent::Audience;
use runtime::call::Request;
use runtime::schema::Object;
use serde::Deserialize;
use serde_json::{Value, json};

use super::token::{bearer, random_secret, same_secret};
use super::{App, refusal};

const LINK_LIFETIME: Duration = Duration::from_secs(600);
const MAX_BODY_BYTES: usize = 64 << 10;

/// The person's credential is apart from the token that HTTP agents hold, and is never written down.
pub struct SignIns {
    credential: String,
    unused_codes: Mutex<Vec<(String, Instant)>>,
}

impl Default for SignIns {
    fn default() -> Self {
        Self { credential: random_secret(), unused_codes: Mutex::default() }
    }
}

impl SignIns {
    /// The code is in the fragment, which browsers send to no server.
    pub fn new_link(&self, url: &str) -> String {
        let code = random_secret();
        self.unused_codes.lock().push((code.clone(), Instant::now()));
        format!("{url}/#sign-in={code}")
    }

    fn redeem(&self, given: &str) -> Option<&str> {
        let mut codes = self.unused_codes.lock();
        codes.retain(|(_, made)| made.elapsed() < LINK_LIFETIME);
        let position = codes.iter().position(|(code, _)| same_secret(given, code))?;
        codes.swap_remove(position);
        Some(&self.credential)
    }
}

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

async fn sign_in(State(app): State<Arc<App>>, Json(link): Json<Link>) -> Response {
    app.sign_ins
        .redeem(&link.code)
        .map_or_else(signed_out, |credential| Json(json!({"credential": credential})).into_response())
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
) -> Response {
    if !bearer(&headers).is_some_and(|given| same_secret(given, &app.sign_ins.credential)) {
        return signed_out();
    }
    let output = match app.caller(Audience::Person, &uri) {
        Ok(caller) => app.server.call(&caller, Request::new(operation, arguments)).await,
        Err(error) => return refusal(StatusCode::BAD_REQUEST, &error.message),
    };
    let body = output.body().to_owned();
    match output.failure {
        None => ([(CONTENT_TYPE, "application/json")], body).into_response(),
        // Memory words its failures as JSON already.
        Some(_) => match serde_json::from_str::<Value>(&body) {
            Ok(failure) => (StatusCode::BAD_REQUEST, Json(failure)).into_response(),
            Err(_) => refusal(StatusCode::BAD_REQUEST, &body),
        },
    }
}
