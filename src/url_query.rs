//! The query of a request's URL.

use axum::http::Uri;

/// The first value of `key` that is not empty.
pub fn value(uri: &Uri, key: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.into_owned())
}
