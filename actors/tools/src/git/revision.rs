//! Turns what a caller names into commit ids. Only those reach the command, so that no spelling can pass for an
//! option, or name a file or folder that the caller may not see.

use base::error::clip;
use base::{Error, ErrorKind, Result};
use git2::{ErrorCode, ObjectType, Oid};
use runtime::Call;

use super::command::check_argument;
use super::repository::Repository;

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
pub fn head(repository: &Repository, call: &Call) -> Result<Option<Oid>> {
    tip(repository, "HEAD", call)
}

/// The commit of the ref with this full name, if there is one.
pub fn tip(repository: &Repository, name: &str, call: &Call) -> Result<Option<Oid>> {
    let quick = repository.in_process(|library| match library.refname_to_id(name) {
        Ok(id) => Some(Some(id)),
        Err(error) => (error.code() == ErrorCode::NotFound).then_some(None),
    });
    if let Some(id) = quick {
        return Ok(id);
    }
    let found =
        repository.git(&["rev-list", "-1", "--ignore-missing", name, "--"]).despite_cancellation().line(call)?;
    (!found.is_empty()).then(|| repository.parse_id(found.as_bytes())).transpose()
}

pub fn commit(repository: &Repository, spelling: &str, call: &Call) -> Result<Oid> {
    check_argument("ref", spelling)?;
    let shown = clip(spelling, 100);
    if spelling.starts_with(['-', '^']) {
        return Err(Error::invalid(format!("`{shown}` is not a valid ref")).hint("Pass a branch, tag or commit hash."));
    }
    let is_plain = spelling.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-~^".contains(&byte));
    let quick = |library: &git2::Repository| Some(library.revparse_single(spelling).ok()?.peel_to_commit().ok()?.id());
    if let Some(id) = is_plain.then(|| repository.in_process(quick)).flatten() {
        return Ok(id);
    }
    let verify = |name: &str| match repository.git(&["rev-parse", "--verify", "--end-of-options", name]).line(call) {
        Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
        outcome => Ok(outcome.ok()),
    };
    // `:/text` would take the suffix for more text.
    let object = if spelling.starts_with(":/") { verify(spelling)? } else { Some(spelling.to_owned()) };
    match object.map(|object| verify(&format!("{object}^{{commit}}"))).transpose()?.flatten() {
        Some(id) => repository.parse_id(id.as_bytes()),
        None => Err(unknown(repository, spelling, call)?),
    }
}

fn unknown(repository: &Repository, spelling: &str, call: &Call) -> Result<Error> {
    let mut error = Error::not_found(format!("The ref `{}` names no commit", clip(spelling, 100)));
    if !repository.holds_project(call) {
        error.message += &format!(" in the repository that holds the path, {}", repository.top.display());
    }
    if head(repository, call)?.is_none() {
        return Ok(error.hint("This branch has no commits yet."));
    }
    let names = repository.git(&["for-each-ref", "--count=2000", "--format=%(refname:lstrip=2)"]).line(call)?;
    Ok(error.suggest(spelling, names.lines()).hint("Pass a branch, tag or hash from git_log; a file goes in `path`."))
}

/// What comes before the first commit. Git knows this tree without storing it.
pub fn empty_tree(repository: &Repository) -> Result<Oid> {
    repository.hash(ObjectType::Tree, b"")
}
