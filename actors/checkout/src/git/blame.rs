//! Who last changed each line. It asks the command: libgit2 is many times slower, and follows moved lines differently.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::RangeInclusive;

use base::error::{check_cancelled, clip};
use base::os::as_path;
use base::text::Version;
use base::{Error, Result};
use bstr::ByteSlice;
use git2::Oid;
use schemars::JsonSchema;
use serde::Serialize;

use super::history::{self, text};
use super::revision;
use super::view::View;
use crate::door::Place;

/// Lines next to each other that come from one commit. Uncommitted lines have a hash of zeros.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct BlamedLines {
    from: usize,
    pub to: usize,
    hash: String,
    author: String,
    date: String,
    message: String,
}

/// Blames these lines, from 1, of a working file that has this `content`. Messages are cut to `max_message` characters.
pub fn blame(
    view: &View,
    head: Oid,
    place: &Place,
    content: &[u8],
    lines: RangeInclusive<usize>,
    max_message: usize,
) -> Result<Vec<BlamedLines>> {
    let (repository, path) = (&view.repository, view.path_of(place)?);
    let lines = format!("-L{},{}", lines.start(), lines.end());
    let run = || {
        let git = view.git(&["blame", "--incremental", "--no-textconv", "--encoding=UTF-8", &lines]);
        let git = git.args(ignore_options(view)?);
        git.paths([&path]).output().map_err(|error| match error.message.contains("no such path") {
            true => Error::not_found(format!("`{}` has no history: it is not committed", place.shown())),
            false => error,
        })
    };
    let is_verbatim = |library: &_| repository.stores_verbatim(library, &path, content).then_some(());
    let operation = revision::operation(view)?;
    let output = match repository.in_process(is_verbatim).filter(|()| operation.is_none()) {
        Some(()) => repository.remember(format!("blame {head} {lines} {} {path:?}", Version::of(content)), run)?,
        None => run()?.into(),
    };
    Ok(parse(&output, max_message))
}

/// Keeps those of `blame.ignoreRevsFile` that exist. People set it for all their repositories, and git fails in any
/// that lacks the file.
fn ignore_options(view: &View) -> Result<Vec<OsString>> {
    let repository = &view.repository;
    if repository.config.get("blame.ignorerevsfile").is_none() {
        return Ok(Vec::new());
    }
    // Newer gits leave out a missing file that is marked as optional, and fail if that leaves none.
    let listed = view.git(&["config", "-z", "--path", "--get-all", "blame.ignoreRevsFile"]).output();
    check_cancelled(&view.requester.cancel)?;
    let listed = listed.unwrap_or_default();
    let files = listed.split_str("\0").map(|name| repository.top.join(as_path(name))).filter(|file| file.is_file());
    let kept = files.flat_map(|file| ["--ignore-revs-file".into(), file.into()]);
    Ok(std::iter::once("--no-ignore-revs-file".into()).chain(kept).collect())
}

/// Each block of `--incremental` output opens with a hash and line numbers, and describes its commit the first time.
fn parse(output: &[u8], max_message: usize) -> Vec<BlamedLines> {
    let mut commits = HashMap::<&[u8], BlamedLines>::new();
    let mut blamed = Vec::new();
    let mut lines = output.lines();
    while let Some(opening) = lines.next() {
        let [hash, _, from, count] = opening.fields().collect::<Vec<_>>()[..] else { break };
        let block = lines.by_ref().take_while(|line| !line.starts_with(b"filename "));
        let details: HashMap<_, _> = block.filter_map(|line| line.split_once_str(" ")).collect();
        let detail = |key: &str| text(details.get(key.as_bytes()).copied().unwrap_or_default());
        let commit = commits.entry(hash).or_insert_with(|| BlamedLines {
            hash: text(hash),
            author: detail("author"),
            date: history::date(&detail("author-time"), &detail("author-tz")).unwrap_or_default(),
            message: clip(&detail("summary"), max_message).into_owned(),
            ..BlamedLines::default()
        });
        let [from, count] = [from, count].map(|number| text(number).parse().unwrap_or(1));
        blamed.push(BlamedLines { from, to: from + count - 1, ..commit.clone() });
    }
    blamed.sort_by_key(|lines| lines.from);
    blamed.dedup_by(|next, lines| {
        let continues = next.hash == lines.hash;
        if continues {
            lines.to = next.to;
        }
        continues
    });
    blamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_blocks_of_one_commit_are_joined() {
        let output = "bbb 1 4 1\nauthor Later\nsummary Second\nfilename f\n\
            aaa 1 1 2\nauthor Earlier\nauthor-time 0\nauthor-tz -0130\nsummary First\nfilename f\naaa 5 3 1\nfilename f\n";
        let blamed = parse(output.as_bytes(), 100);
        let spans: Vec<_> = blamed.iter().map(|lines| (lines.from, lines.to, lines.author.as_str())).collect();
        assert_eq!(spans, [(1, 3, "Earlier"), (4, 4, "Later")]);
        assert_eq!(blamed[0].date, "1969-12-31 22:30:00 -0130");
    }
}
