//! Turns what a caller names into commit ids. Only those reach the command, so that no spelling can pass for an
//! option, or name a file or folder that the caller may not see.

use base::error::clip;
use base::{Error, ErrorKind, Result};
use git2::{ErrorCode, ObjectType, Oid};

use super::command::check_argument;
use super::view::View;

/// `a..b` or `a...b`.
pub struct Range<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub symmetric: bool,
}

impl<'a> Range<'a> {
    pub fn parse(spelling: &'a str) -> Option<Self> {
        let (from, to) = spelling.split_once("..")?;
        let (to, symmetric) = to.strip_prefix('.').map_or((to, false), |to| (to, true));
        let [from, to] = [from, to].map(|end| if end.is_empty() { "HEAD" } else { end });
        Some(Self { from, to, symmetric })
    }
}

/// An argument that was left out or left blank means `HEAD`.
pub fn or_head(spelling: Option<&str>) -> &str {
    spelling.map(str::trim).filter(|spelling| !spelling.is_empty()).unwrap_or("HEAD")
}

/// The commit that is checked out, unless the branch has none yet.
pub fn head(view: &View) -> Result<Option<Oid>> {
    tip(view, "HEAD")
}

/// The short name of the branch that is checked out. `None` when HEAD is detached.
pub fn branch(view: &View) -> Result<Option<String>> {
    let quick = view.repository.in_process(|library| {
        let head = library.find_reference("HEAD").ok()?;
        Some(head.symbolic_target().ok()?.map_or_default(|name| name.trim_prefix("refs/heads/").to_owned()))
    });
    let name = quick.map_or_else(|| view.git(&["branch", "--show-current"]).despite_cancellation().line(), Ok)?;
    Ok(Some(name).filter(|name| !name.is_empty()))
}

/// The commit of the ref with this full name, if there is one.
pub fn tip(view: &View, name: &str) -> Result<Option<Oid>> {
    let quick = view.repository.in_process(|library| match library.refname_to_id(name) {
        Ok(id) => Some(Some(id)),
        Err(error) => (error.code() == ErrorCode::NotFound).then_some(None),
    });
    if let Some(id) = quick {
        return Ok(id);
    }
    let found = view.git(&["rev-list", "-1", "--ignore-missing", name, "--"]).despite_cancellation().line()?;
    (!found.is_empty()).then(|| view.repository.parse_id(found.as_bytes())).transpose()
}

pub fn commit(view: &View, spelling: &str) -> Result<Oid> {
    check_argument("ref", spelling)?;
    let shown = clip(spelling, 100);
    if spelling.starts_with(['-', '^']) {
        return Err(Error::invalid(format!("`{shown}` is not a valid ref")).hint("Pass a branch, tag or commit hash."));
    }
    let is_plain = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-~^".contains(&byte));
    let quick = |library: &git2::Repository| Some(library.revparse_single(spelling).ok()?.peel_to_commit().ok()?.id());
    if is_plain && let Some(id) = view.repository.in_process(quick) {
        return Ok(id);
    }
    let verify = |name: &str| match view.git(&["rev-parse", "--verify", "--end-of-options", name]).line() {
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        outcome => Ok(outcome.ok()),
    };
    // `:/text` would take the suffix for more text.
    let object = if spelling.starts_with(":/") { verify(spelling)? } else { Some(spelling.to_owned()) };
    match object.map(|object| verify(&format!("{object}^{{commit}}"))).transpose()?.flatten() {
        Some(id) => view.repository.parse_id(id.as_bytes()),
        None => Err(unknown(view, spelling)?),
    }
}

fn unknown(view: &View, spelling: &str) -> Result<Error> {
    let mut error = Error::not_found(format!("The ref `{}` names no commit", clip(spelling, 100)));
    if !view.holds_project() {
        error.message += &format!(" in the repository that holds the path, {}", view.repository.top.display());
    }
    if head(view)?.is_none() {
        return Ok(error.hint("This branch has no commits yet."));
    }
    let names = view.git(&["for-each-ref", "--count=2000", "--format=%(refname:lstrip=2)"]).line()?;
    Ok(error.suggest(spelling, names.lines()).hint("Pass a branch, tag or hash from git_log; a file goes in `path`."))
}

/// What comes before the first commit. Git knows this tree without storing it.
pub fn empty_tree(view: &View) -> Result<Oid> {
    view.repository.hash(ObjectType::Tree, b"")
}

/// The commit, or what comes before the first.
pub fn or_empty_tree(view: &View, commit: Option<Oid>) -> Result<Oid> {
    commit.map_or_else(|| empty_tree(view), Ok)
}

pub fn tree(view: &View, commit: Oid) -> Result<Oid> {
    let ask_git = || {
        view.repository.parse_id(view.git(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).line()?.as_bytes())
    };
    view.repository.in_process(|library| super::trees::tree_of(library, commit).ok()).map_or_else(ask_git, Ok)
}

/// How many commits `own` has that `other` lacks, and the other way round.
/// It asks the command, since libgit2 counts otherwise where clocks were wrong.
pub fn ahead_and_behind(view: &View, own: Option<Oid>, other: Option<Oid>) -> Result<(usize, usize)> {
    let Some((own, other)) = own.zip(other).filter(|(own, other)| own != other) else { return Ok((0, 0)) };
    let line = view.git(&["rev-list", "--left-right", "--count", &format!("{own}...{other}"), "--"]).line()?;
    let counts = line.split_once('\t').and_then(|(ahead, behind)| ahead.parse().ok().zip(behind.parse().ok()));
    counts.ok_or_else(|| Error::failed("git rev-list printed something unexpected"))
}

/// The merge, rebase or the like that is under way.
pub fn operation(view: &View) -> Result<Option<&'static str>> {
    let marks = [
        ("rebase-merge", "rebase"),
        ("rebase-apply/applying", "am"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_LOG", "bisect"),
    ];
    let refs_are_files = view.repository.config.get("extensions.refstorage").is_none_or(|storage| storage == "files");
    for (mark, operation) in marks {
        // These two are refs, and are kept wherever the other refs are.
        let is_set = match mark {
            "CHERRY_PICK_HEAD" | "REVERT_HEAD" if !refs_are_files => tip(view, mark)?.is_some(),
            _ => view.repository.git_dir.join(mark).exists(),
        };
        if is_set {
            return Ok(Some(operation));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_end_of_a_range_is_head() {
        let parse = |spelling| Range::parse(spelling).map(|range| (range.from, range.to, range.symmetric));
        assert_eq!(parse("v1.0..main"), Some(("v1.0", "main", false)));
        assert_eq!(parse("main..."), Some(("main", "HEAD", true)));
        assert_eq!(parse("v1.0"), None);
    }
}
