//! The query of a request's URL.

use axum::http::Uri;

/// The first value of `key` that is not empty.
pub fn value(uri: &Uri, key: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(name, value)| name == key && !value.is_empty()).map(|(_, value)| value.into_owned())
}

/// Whether `?compact` stands in for the flag.
pub fn asks_for_compact(uri: &Uri) -> bool {
    let mut pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs.any(|(name, value)| name == "compact" && !matches!(&*value, "0" | "false"))
}
