//! Making the commit, and putting it on the branch.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use base::error::Context;
use base::text::Version;
use base::text::merge::merge;
use base::{Error, Result, process};
use bstr::BString;
use git2::Oid;

use super::committer::{Committer, Proposal};
use super::operation::Operation;
use crate::access::Access;
use crate::git::advance::{Advance, Move};
use crate::git::objects::{self, Entries};
use crate::git::trees::Stored;
use crate::git::{View, revision, stored};
use crate::journal::Record;
use crate::naming::list;
use crate::owners::{Choice, Kind, warn_if_failed};

const STEPS_TRACED: u32 = 100;
const AUTHOR_VARIABLES: [&str; 3] = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"];

#[derive(Clone)]
pub struct Landed {
    pub id: Oid,
    pub tree: Oid,
    /// Sorted.
    pub files: Vec<BString>,
}

impl Committer {
    /// Where other commits have come between, this one follows them if it `may_follow` and their changes do not collide.
    /// Otherwise it is `None`, and must be chosen anew.
    pub fn land(&self, proposal: &Proposal, may_follow: bool) -> Result<Option<Landed>> {
        let (view, chosen) = (&self.view, &proposal.chosen);
        let message = self.cleaned(&proposal.message)?;
        loop {
            self.access.check_cancelled()?;
            let head = revision::head(view)?;
            let tree = match head == chosen.head {
                true => Some(proposal.tree),
                false if may_follow && chosen.operation.is_none() => rebased(view, chosen.head, proposal.tree, head)?,
                false => None,
            };
            let Some(tree) = tree else { return Ok(None) };
            let mut files =
                Vec::from_iter(stored::differences(view, [head, Some(tree)])?.into_iter().map(|(path, _)| path));
            files.sort_unstable();
            if files.is_empty() && !matches!(chosen.operation, Some(Operation::Merge(_))) {
                return Err(Error::invalid("There is nothing to commit: a hook or another commit has left no change"));
            }
            let id = self.make(tree, head, chosen.operation.as_ref(), &message)?;
            let step = Move { old: head, new: id, concludes: chosen.operation.is_some() };
            let advance = Advance::begin(view, step)?;
            if revision::branch(view)? != chosen.branch || Operation::under_way(view)? != chosen.operation {
                return Err(Error::conflict(
                    "Nothing was committed: the branch was switched, or a merge begun or ended, meanwhile",
                )
                .hint("Check with git_status, and retry."));
            }
            let kind = chosen.operation.as_ref().map(Operation::name).or(head.is_none().then_some("initial"));
            let reflog = format!(
                "commit{}: {}",
                kind.map_or_default(|kind| format!(" ({kind})")),
                message.lines().next().unwrap_or_default()
            );
            if record(view, &self.access, advance, &files, chosen.choice.clone(), &reflog)? {
                self.maintain();
                return Ok(Some(Landed { id, tree, files }));
            }
        }
    }

    /// As `git commit --file` leaves it.
    pub(crate) fn cleaned(&self, message: &str) -> Result<String> {
        let config = &self.view.repository.config;
        let comment =
            config.get("core.commentchar").filter(|mark| mark.len() == 1).map_or(b'#', |mark| mark.as_bytes()[0]);
        let cleaned = match config.get("commit.cleanup") {
            Some("verbatim") => message.into(),
            mode => git2::message_prettify(message, (mode == Some("strip")).then_some(comment))?,
        };
        if cleaned.is_empty() {
            Err(Error::invalid("Nothing was committed: the message is empty"))
        } else {
            Ok(cleaned)
        }
    }

    pub(crate) fn make(
        &self,
        tree: Oid,
        head: Option<Oid>,
        operation: Option<&Operation>,
        message: &str,
    ) -> Result<Oid> {
        let (mut git, mut parents) = (self.git(), Vec::from_iter(head));
        match operation {
            Some(Operation::Merge(others)) => parents.extend(others),
            Some(Operation::CherryPick(picked)) => _ = git.envs(author_variables(&self.view, Some(*picked))?),
            _ => {}
        }
        git.args(["commit-tree", &tree.to_string()]);
        git.args(parents.iter().flat_map(|parent| ["-p".into(), parent.to_string()]));
        git.args(self.view.repository.config.is_on("commit.gpgsign", false).then_some("-S"));
        let mut input = tempfile::tempfile().context("Cannot make a temporary file")?;
        input
            .write_all(message.as_bytes())
            .and_then(|()| input.rewind())
            .context("Cannot write the commit's message")?;
        git.stdin(input);
        self.view.repository.parse_id(self.run("git", git, true)?.trim_ascii())
    }

    /// `git commit` packs loose objects now and then. Nobody needs to wait for that.
    fn maintain(&self) {
        if self.view.repository.config.is_on("maintenance.auto", true) {
            let mut git = self.git();
            git.args(["maintenance", "run", "--auto", "--quiet"]).stdout(Stdio::null()).stderr(Stdio::null());
            _ = process::Survivor::start(git);
        }
    }
}

/// Moves the checked-out branch if it is still at `old`, and brings the index up to date. It touches no working file.
pub fn advance(view: &View, access: &Access, old: Option<Oid>, new: Oid, reflog: &str) -> Result<bool> {
    let files = Vec::from_iter(stored::differences(view, [old, Some(new)])?.into_iter().map(|(path, _)| path));
    let advance = Advance::begin(view, Move { old, new, concludes: false })?;
    record(view, access, advance, &files, Arc::new(Choice::of(&access.author.id)), reflog)
}

/// Nobody else looks between the move and its record, so the journal knows whose commit it is and which lines it took.
fn record(
    view: &View,
    access: &Access,
    advance: Advance,
    files: &[BString],
    choice: Arc<Choice>,
    reflog: &str,
) -> Result<bool> {
    let (mut recording, files) = (access.recording(), Vec::from_iter(files.iter().map(|path| view.absolute(path))));
    // The other files follow from the move of HEAD.
    let look = |recording: &mut crate::owners::Recording| {
        warn_if_failed(recording.look_at(files.iter().take(1).map(PathBuf::as_path)))
    };
    look(&mut recording);
    if !advance.move_branch(reflog)? {
        return Ok(false);
    }
    // An agent that stages its file and edits on does not mean the earlier version to stay.
    let is_outdated = |path: &[u8], content: &[u8]| {
        let (steps, version) = (access.journal.last_steps(&view.absolute(path), STEPS_TRACED), Version::of(content));
        let is_own = |record: &Record| {
            record.agent_id.as_ref().is_some_and(|agent| agent.is_within(&access.author.id))
                || record.maker.as_ref() == Some(&access.author.name)
        };
        steps
            .unwrap_or_default()
            .iter()
            .any(|record| is_own(record) && record.step.after.is_some_and(|node| node.version == version))
    };
    match advance.finish_replacing(is_outdated) {
        Ok(displaced) if displaced.is_empty() => {}
        Ok(displaced) => {
            let files = displaced.iter().map(|(path, id)| format!("{} (`git show {id}`)", view.show(path)));
            access.notices.add(format!("The commit has replaced other staged versions of: {}.", list(files.collect())));
        }
        Err(error) => access.notices.add(format!(
            "The commit was made, but git's index lags behind it. {error} Run `git reset -- FILES` for its files."
        )),
    }
    let command = recording.begin(access.command("git_commit".into(), Kind::Commit(choice)));
    look(&mut recording);
    recording.end(command);
    Ok(true)
}

/// The changes from `old` to `tree`, made to `new`. `None` if they collide with what `new` has changed.
fn rebased(view: &View, old: Option<Oid>, tree: Oid, new: Option<Oid>) -> Result<Option<Oid>> {
    let mut entries = Entries::new();
    for (path, [base, ours]) in stored::differences(view, [old, Some(tree)])? {
        let theirs = new.and_then(|new| stored::entry(view, new, &path));
        let entry = match theirs == base || theirs == ours {
            true => ours,
            false => match merged(view, [base, ours, theirs]) {
                Some(merged) => Some(merged),
                None => return Ok(None),
            },
        };
        entries.insert(path, entry);
    }
    let tree = objects::tree_with(view, new, &entries)?;
    // A file of ours may have taken the place of a new folder of theirs, or the other way round.
    let is_ours = |(path, _): &(BString, _)| entries.contains_key(path);
    Ok(stored::differences(view, [new, Some(tree)])?.iter().all(is_ours).then_some(tree))
}

fn merged(view: &View, versions: [Option<Stored>; 3]) -> Option<Stored> {
    let text = |version: Option<Stored>| stored::text(view, version.filter(|version| version.is_regular())?.id);
    let [base, ours, theirs] = versions.map(text);
    let id = objects::store_as_it_is(view, &merge(&base?, &ours?, &theirs?).ok()?).ok()?;
    let [base, ours, theirs] = versions.map(|version| version.map(|version| version.mode));
    Some(Stored { id, mode: if ours == base { theirs? } else { ours? } })
}

/// The variables that name the author of a commit, or else of a new one.
pub(super) fn author_variables(view: &View, commit: Option<Oid>) -> Result<Vec<(&'static str, String)>> {
    let identity = match commit {
        Some(commit) => view.git(&[
            "show",
            "-s",
            "--no-show-signature",
            "--format=%an <%ae> %ad",
            "--date=raw",
            &commit.to_string(),
        ]),
        None => view.git(&["var", "GIT_AUTHOR_IDENT"]),
    };
    let identity = identity.line()?;
    let (name, rest) = identity.split_once(" <").unwrap_or_default();
    let (email, date) = rest.split_once("> ").unwrap_or_default();
    Ok(AUTHOR_VARIABLES.into_iter().zip([name.into(), email.into(), format!("@{date}")]).collect())
}
