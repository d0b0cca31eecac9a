//! The files of `web/`, embedded. They hold no data, so they need no token.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::routing::get;

use super::app::App;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! web_files {
    ($($file:literal $(at $path:literal)*,)*) => {
        [$((&[concat!("/", $file) $(, $path)*], include_str!(concat!("../../web/", $file))),)*]
    };
}

/// Each file's paths, the first being its own, and its text.
const FILES: &[(&[&str], &str)] = &web_files![
    "api-docs/index.html" at "/api-docs",
    "api-docs/page.css",
    "api-docs/page.js",
    "api-docs/request.js",
    "dashboard/index.html" at "/",
    "dashboard/style.css",
    "dashboard/aim.js",
    "dashboard/code.js",
    "dashboard/dismissed.js",
    "dashboard/feed.js",
    "dashboard/main.js",
    "dashboard/parts.js",
    "dashboard/server.js",
    "dashboard/trouble.js",
    "dashboard/vendor/htm.js",
    "dashboard/vendor/preact.js",
    "dashboard/views/approvals.js",
    "dashboard/views/change.js",
    "dashboard/views/changes.js",
    "dashboard/views/databases.js",
    "dashboard/views/health.js",
    "dashboard/views/jobs.js",
    "dashboard/views/lines.js",
    "dashboard/views/memory.js",
    "dashboard/views/output.js",
    "dashboard/views/parties.js",
    "dashboard/views/records.js",
    "dashboard/views/work.js",
];

pub fn routes() -> Router<Arc<App>> {
    FILES.iter().fold(Router::new(), |router, &(paths, text)| {
        let media_type = match paths[0].rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/javascript; charset=utf-8",
        };
        let headers = [
            (CONTENT_TYPE, media_type),
            (CONTENT_SECURITY_POLICY, POLICY),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (CACHE_CONTROL, "no-cache"),
        ];
        let file = get(async move || (headers, text));
        paths.iter().fold(router, |router, path| router.route(path, file.clone()))
    })
}
