//! Which files with uncommitted lines have a merge's changes already, for after a server was killed.
//!
//! Their text cannot tell: beside other changes, the same lines would be merged in twice.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use base::Result;
use base::error::Context;

use crate::git::View;
use crate::git::stored::Difference;
use crate::node::Node;
use crate::write::Draft;

/// Each line says that a version of a file has the changes between two blobs, which stays true for ever.
fn note(view: &View) -> PathBuf {
    view.repository.git_dir.join("better-mcp-merged")
}

fn line((_, [old, new]): &Difference, file: Option<Node>) -> Option<String> {
    Some(format!("{} {} {}", (*old)?.id, (*new)?.id, file?.version))
}

pub fn not_yet_merged(view: &View, files: &[Difference]) -> Vec<Difference> {
    let Ok(text) = fs::read_to_string(note(view)) else { return files.into() };
    let lines = HashSet::<_>::from_iter(text.lines());
    let now = |file: &Difference| line(file, Node::at(&view.absolute(&file.0), &view.door().project));
    files.iter().filter(|file| !now(file).is_some_and(|line| lines.contains(&*line))).cloned().collect()
}

/// For before the draft is applied.
pub fn write(view: &View, files: &[Difference], draft: &Draft) -> Result<()> {
    let results = HashMap::<_, _>::from_iter(draft.steps().iter().map(|step| (&step.path, step.after)));
    let lines = files.iter().filter_map(|file| line(file, *results.get(&view.absolute(&file.0))?));
    let text = String::from_iter(lines.map(|line| line + "\n"));
    let append = || File::options().append(true).create(true).open(note(view))?.write_all(text.as_bytes());
    if text.is_empty() { Ok(()) } else { append().context("Cannot prepare the merge") }
}

/// For once the branch has moved.
pub fn remove(view: &View) {
    _ = fs::remove_file(note(view));
}
