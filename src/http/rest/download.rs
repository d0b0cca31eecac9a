//! Sending a snapshot of the whole database.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use base::work::Work;
use base::{Error, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use runtime::schema::Object;
use runtime::tool::Tool;
use tools::memory::{Download, Downloaded};

use super::exchange::{call, refuse};
use crate::http::app::App;

pub const PATH: &str = "/api/db/download";
pub const MEDIA_TYPE: &str = "application/x-sqlite3";
const CHUNK_BYTES: u64 = 1 << 20;

pub async fn serve(State(app): State<Arc<App>>, uri: Uri) -> Response {
    attachment(&app, &uri).await.unwrap_or_else(refuse)
}

async fn attachment(app: &App, uri: &Uri) -> Result<Response> {
    let output = call(app, uri, Download::NAME, Object::new()).await?;
    let Downloaded { name, bytes, .. } = output.decode()?;
    let file = output.file.ok_or_else(|| Error::failed("The download gave no file"))?;
    let (disposition, length) = (disposition(&name), bytes.to_string());
    let headers = [(CONTENT_TYPE, MEDIA_TYPE.into()), (CONTENT_DISPOSITION, disposition), (CONTENT_LENGTH, length)];
    let chunks = futures::stream::try_unfold(file, |file| Work::blocking(|| next_chunk(file)));
    Ok((headers, Body::from_stream(chunks)).into_response())
}

fn next_chunk(file: Arc<File>) -> Result<Option<(Vec<u8>, Arc<File>)>> {
    let mut chunk = Vec::new();
    (&*file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok((!chunk.is_empty()).then_some((chunk, file)))
}

fn disposition(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || " ._-".contains(c)) {
        format!("attachment; filename=\"{name}\"")
    } else {
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
    }
}
