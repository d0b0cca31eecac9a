//! Patches from the `git diff` command, split by file as they stream in.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use base::{Error, Result};
use bstr::{BString, ByteSlice};

use super::comparison::{Comparison, State};
use super::patch::{FilePatch, Room, header};
use crate::git::command::{Git, despite_edits};
use crate::git::history::text;
use crate::git::view::View;

/// How far past the budget a diff is read in search of patches that still fit.
const SEARCHED_BYTES: usize = 32 << 20;
/// No header is longer: two paths with every byte escaped.
const MAX_HEADER_BYTES: usize = 40_000;

fn command<'a>(view: &'a View, comparison: &Comparison, options: &[&str]) -> Git<'a> {
    let fixed = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--submodule=short"];
    let new = match comparison.new {
        State::Commit(id) => Some(id.to_string()),
        State::Index => Some("--cached".into()),
        State::WorkingTree => None,
    };
    // No tool would take back a name whose accents git has written in octal.
    let git = view.git(&["-c", "core.quotePath=false"]).args(fixed);
    let git = git.args(["--src-prefix=a/", "--dst-prefix=b/"]).args(options);
    git.args([comparison.old.to_string()]).args(new).paths(&comparison.paths)
}

/// The changed files, and git's table of them.
pub fn stat(view: &View, comparison: &Comparison) -> Result<(Vec<FilePatch>, String)> {
    let output = despite_edits(|| command(view, comparison, &["--numstat", "-z", "--stat=80"]).output())?;
    let mut fields = output.split_str(b"\0");
    let (mut files, mut table) = (Vec::new(), String::new());
    while let Some(field) = fields.next() {
        // Two counts and a path. For a rename that is empty, and two paths follow. The table, last, has no tab.
        match field.splitn_str(3, "\t").nth(2) {
            Some(b"") => {
                let (from, path) = (fields.next().map(BString::from), fields.next().unwrap_or_default().into());
                files.push(FilePatch { path, from, text: None });
            }
            Some(path) => files.push(FilePatch { path: path.into(), from: None, text: None }),
            None => table = text(field),
        }
    }
    // An unmerged file comes twice.
    files.dedup_by(|next, file| next.path == file.path);
    Ok((files, table))
}

pub fn patches(view: &View, comparison: &Comparison, budget: usize) -> Result<Vec<FilePatch>> {
    despite_edits(|| read_patches(view, comparison, budget))
}

fn read_patches(view: &View, comparison: &Comparison, budget: usize) -> Result<Vec<FilePatch>> {
    let patch = comparison.context.map_or_else(|| "--patch".into(), |lines| format!("--unified={lines}"));
    // Git lists a working file whose times alone have changed; only the lack of a patch tells it from a real change.
    let needs_all = comparison.new == State::WorkingTree;
    let mut splitter = Splitter { room: Room(budget), ..Splitter::default() };
    let (mut read, mut is_whole) = (0, true);
    command(view, comparison, &["--raw", "-z", &patch]).stream(|chunk| {
        splitter.take(chunk);
        read += chunk.len();
        is_whole = needs_all || !splitter.is_past_list || !(splitter.room.is_spent() || read > budget + SEARCHED_BYTES);
        if is_whole { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    splitter.finish(is_whole)
}

/// A file of git's list, whose patch has not come yet.
struct Listed {
    path: BString,
    from: Option<BString>,
    /// Git's letter for the kind of change.
    kind: u8,
}

/// The output is a list of files, each ended by a null byte, then one more null byte, then the patches in that order.
#[derive(Default)]
struct Splitter {
    room: Room,
    is_past_list: bool,
    /// The start of a list entry or line whose end is in the next chunk.
    partial: Vec<u8>,
    fields: Vec<BString>,
    waiting: VecDeque<Listed>,
    /// The file being read and, while it may fit, its patch so far.
    current: Option<(Listed, Option<Vec<u8>>)>,
    done: Vec<FilePatch>,
    /// Whether a patch came for a file that the list lacks.
    is_lost: bool,
}

impl Splitter {
    fn take(&mut self, mut chunk: &[u8]) {
        while let Some(end) = chunk.find_byte(if self.is_past_list { b'\n' } else { 0 }) {
            let mut piece = std::mem::take(&mut self.partial);
            piece.extend_from_slice(&chunk[..=end]);
            if self.is_past_list {
                self.line(&piece);
            } else {
                self.field(&piece[..piece.len() - 1]);
            }
            piece.clear();
            (self.partial, chunk) = (piece, &chunk[end + 1..]);
        }
        // The rest of a line that is already too long is of no use.
        if self.partial.len() < MAX_HEADER_BYTES || self.room.may_hold(self.partial.len()) {
            self.partial.extend_from_slice(chunk);
        }
    }

    fn field(&mut self, field: &[u8]) {
        if field.is_empty() {
            self.is_past_list = true;
            return;
        }
        self.fields.push(field.into());
        let kind = self.fields[0].fields().last().map_or(0, |status| status[0]);
        let (from, path) = match &self.fields[1..] {
            [path] if !b"RC".contains(&kind) => (None, path.clone()),
            [from, path] => (Some(from.clone()), path.clone()),
            _ => return,
        };
        self.waiting.push_back(Listed { path, from, kind });
        self.fields.clear();
    }

    fn line(&mut self, line: &[u8]) {
        // Every line of content starts with a sign or a space, so none can pass for these.
        if line.starts_with(b"diff --git ") || line.starts_with(b"* Unmerged path ") {
            match &mut self.current {
                // A file that became a link has two patches: a deletion and an addition.
                Some((file, _)) if file.kind == b'T' && file.opens_with(line) => file.kind = b'A',
                _ => self.begin(line),
            }
        }
        if let Some((_, patch)) = &mut self.current {
            patch.take_if(|patch| !self.room.may_hold(patch.len() + line.len()));
            if let Some(patch) = patch {
                patch.extend_from_slice(line);
            }
        }
    }

    fn begin(&mut self, line: &[u8]) {
        self.end_file();
        let file = std::iter::from_fn(|| self.waiting.pop_front()).find(|file| file.opens_with(line));
        self.is_lost |= file.is_none();
        self.current = file.map(|file| (file, Some(Vec::new())));
    }

    fn end_file(&mut self) {
        if let Some((Listed { path, from, .. }, patch)) = self.current.take() {
            self.done.push(FilePatch { path, from, text: patch.and_then(|patch| self.room.keep(&patch)) });
        }
    }

    fn finish(mut self, is_whole: bool) -> Result<Vec<FilePatch>> {
        if is_whole {
            self.end_file();
        } else {
            let unread = self.current.map(|(file, _)| file).into_iter().chain(self.waiting);
            self.done.extend(unread.map(|Listed { path, from, .. }| FilePatch { path, from, text: None }));
        }
        if self.is_lost {
            return Err(Error::failed("git diff printed a patch for a file that it did not list"));
        }
        Ok(self.done)
    }
}

impl Listed {
    fn opens_with(&self, line: &[u8]) -> bool {
        match self.kind {
            b'U' => line.starts_with(b"*"),
            _ => line == header(self.from.as_ref().unwrap_or(&self.path), &self.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_go_to_their_files_however_the_output_is_cut() {
        let list = ":100644 100644 a b M\0touched\0:100644 100644 a b M\0one\0:100644 100644 a a R100\0old\0new\0\0";
        let patches = ["diff --git a/one b/one\n+diff --git a/x b/x\n", "diff --git a/old b/new\nrename to new\n"];
        let output = [list, patches[0], patches[1]].concat();
        for length in 1..=output.len() {
            let mut splitter = Splitter { room: Room(1000), ..Splitter::default() };
            output.as_bytes().chunks(length).for_each(|chunk| splitter.take(chunk));
            let files = splitter.finish(true).unwrap().into_iter().map(|file| (file.path, file.text.unwrap()));
            assert_eq!(Vec::from_iter(files), [("one".into(), patches[0].into()), ("new".into(), patches[1].into())]);
        }
    }
}
