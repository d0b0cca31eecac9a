//! `git_blame`. It asks the command: libgit2 is many times slower at it, and follows moved lines differently.

use std::collections::HashMap;
use std::ffi::OsString;

use base::budget::fit_items;
use base::error::clip;
use base::repository::top_above;
use base::text::Version;
use base::work::Work;
use base::{Error, Result, secrets};
use bstr::ByteSlice;
use checkout::door::Place;
use checkout::read::Window;
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::history::{self, text};
use super::repository::as_path;
use super::view::View;
use super::worktrees::reachable;
use super::{GitActor, revision};
use crate::door::door_of;

/// Show the commit that last changed each line of a file.
#[derive(Deserialize, JsonSchema)]
pub struct Blame {
    path: String,
    /// First line, from 1.
    offset: Option<usize>,
    limit: Option<usize>,
}

/// Lines next to each other that come from one commit. Uncommitted lines have a hash of zeros.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct BlamedLines {
    from: usize,
    to: usize,
    hash: String,
    author: String,
    date: String,
    message: String,
}

impl Tool for Blame {
    const NAME: &str = "git_blame";
    const EFFECT: Effect = Effect::Reads;
    type Owner = GitActor;
    type Reply = Vec<BlamedLines>;

    fn start(self, git: &mut GitActor, call: Call) -> Result<Work<Vec<BlamedLines>>> {
        let worktrees = git.worktrees.clone();
        Ok(call.clone().heavy(move || {
            // A link stands for the file it leads to, as in `fs_read`.
            let place = door_of(&call).enter(&self.path)?;
            let worktree = worktrees.at(reachable(top_above(place.path()), &call)?, &call);
            self.blame(&View::open(&worktree, &call)?, &place)
        }))
    }
}

impl Blame {
    fn blame(self, view: &View, place: &Place) -> Result<Vec<BlamedLines>> {
        let View { repository, call, .. } = view;
        if place.is_secret() {
            return Err(secrets::refusal(&place.shown()));
        }
        let content = place.bytes()?;
        let path = view.path_of(place)?;
        let head = revision::commit(repository, "HEAD", call)?;
        let total = content.lines().count();
        let first = Window::new(call.budget, self.offset, None).offset;
        if first > total {
            call.notice(format!("`offset` is past the end: `{}` has {total} lines.", place.shown()));
            return Ok(Vec::new());
        }
        let last = self.limit.map_or(total, |limit| total.min(first.saturating_add(limit.max(1) - 1)));
        let lines = format!("-L{first},{last}");
        let run = || {
            let git = repository.git(&["blame", "--incremental", "--no-textconv", "--encoding=UTF-8", &lines]);
            let git = git.args(ignore_options(view)?);
            git.paths([&path]).output(call).map_err(|error| match error.message.contains("no such path") {
                true => Error::not_found(format!("`{}` has no history: it is not committed", place.shown())),
                false => error,
            })
        };
        let is_verbatim = |library: &_| repository.stores_verbatim(library, &path, &content).then_some(());
        let operation = repository.operation(call)?;
        let output = match repository.in_process(is_verbatim).filter(|()| operation.is_none()) {
            Some(()) => repository.remember(format!("blame {head} {lines} {} {path:?}", Version::of(&content)), run)?,
            None => run()?.into(),
        };
        let mut blamed = parse(&output, call.budget / 10);
        if fit_items(&mut blamed, call.budget) {
            let next = blamed.last().map_or(first, |lines| lines.to + 1);
            call.notice(format!("The list was truncated (limits.replyChars). Pass offset={next} for more."));
        }
        Ok(blamed)
    }
}

/// Keeps those of `blame.ignoreRevsFile` that exist. People set it for all their repositories, and git fails in any
/// that lacks the file.
fn ignore_options(View { repository, call, .. }: &View) -> Result<Vec<OsString>> {
    if repository.config.get("blame.ignorerevsfile").is_none() {
        return Ok(Vec::new());
    }
    // Newer gits leave out a missing file that is marked as optional, and fail if that leaves none.
    let listed = repository.git(&["config", "-z", "--path", "--get-all", "blame.ignoreRevsFile"]).output(call);
    call.check_cancelled()?;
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
