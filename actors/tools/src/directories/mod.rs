//! The `directories` toolset: seven adapters over the code behind `fs_*`, with roots and replies of their own.

mod browse;
mod read;
mod write;

use base::{Error, ErrorKind, Result};
use runtime::Call;
use runtime::entry::Entry;
use schemars::JsonSchema;
use serde::Serialize;

use crate::fs::{Access, Door, FsActor, Place};

pub(crate) fn tools() -> Vec<Entry> {
    vec![
        Entry::of::<read::ReadFile>(),
        Entry::of::<write::WriteFile>(),
        Entry::of::<browse::ListDirectory>(),
        Entry::of::<browse::DirectoryTree>(),
        Entry::of::<browse::SearchFiles>(),
        Entry::of::<read::GetFileInfo>(),
        Entry::of::<write::CreateDirectory>(),
    ]
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    File,
    Directory,
}

impl Type {
    fn of(is_directory: bool) -> Self {
        if is_directory { Self::Directory } else { Self::File }
    }
}

fn access(actor: &mut FsActor, call: Call) -> Access {
    let mut access = actor.access(call);
    access.door = Door::of_directories(&access.call);
    access
}

/// For the reading tools, which percent-decode a path that does not exist as written.
fn locate(door: &Door, given: &str) -> Result<Place> {
    let written = door.enter(given);
    if written.as_ref().is_ok_and(|place| place.metadata().is_some()) || given.starts_with("file://") {
        return written;
    }
    match percent_encoding::percent_decode_str(given).decode_utf8().map(|decoded| door.enter(&decoded)) {
        Ok(Ok(decoded)) if decoded.metadata().is_some() || written.is_err() => Ok(decoded),
        Ok(Err(refusal)) if refusal.kind == ErrorKind::Denied => Err(refusal),
        _ => written,
    }
}

/// Gives an error this beginning, unless it has one of those that clients know.
fn beginning_with(beginning: &str, error: Error) -> Error {
    let known = ["Access denied", "Path not found", "Not a ", beginning];
    match known.iter().any(|known| error.message.starts_with(known)) {
        true => error,
        false => Error::new(error.kind, format!("{beginning}: {error}")),
    }
}

fn failure(error: &Error) -> String {
    serde_json::json!({"error": error.message}).to_string()
}
