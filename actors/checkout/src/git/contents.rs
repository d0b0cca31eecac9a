//! A file as a commit has it.

use base::os::as_path;
use base::{Error, Result};
use bstr::ByteSlice;
use git2::Oid;

use super::history;
use super::view::View;

/// The content of `path` in `commit`, unless it is over the project's limit. It does not check for secrets.
pub fn file_in(view: &View, commit: Oid, path: &[u8]) -> Result<Vec<u8>> {
    let (shown, limit) = (view.show(path), view.door().project.files.max_file_size);
    let quick = view.repository.in_process(|library| {
        let id = library.find_commit(commit).ok()?.tree().ok()?.get_path(as_path(path)).ok()?.id();
        let size = library.odb().ok()?.read_header(id).ok()?.0;
        (size as u64 <= limit).then(|| Some(library.find_blob(id).ok()?.content().to_vec()))?
    });
    if let Some(content) = quick {
        return Ok(content);
    }
    let listing = view.git(&["ls-tree", "--long", "-z", &commit.to_string()]).paths([path]).line()?;
    match listing.as_bytes().fields().take(4).map(history::text).collect::<Vec<_>>().as_slice() {
        [_, kind, ..] if kind != "blob" || path.is_empty() => {
            Err(Error::invalid(format!("Not a file: `{shown}` is a directory in that commit"))
                .hint("Name a file in it; git_diff takes a folder."))
        }
        [_, _, id, size] if size.parse().is_ok_and(|size: u64| size <= limit) => {
            view.git(&["cat-file", "blob", id]).output()
        }
        [_, _, _, size] => Err(Error::invalid(format!(
            "`{shown}` is too large: {size} bytes, over the limit of {limit} (tools.fs.maxFileSize)"
        ))),
        _ => Err(Error::not_found(format!("Path not found: `{shown}` is not in commit {commit}"))
            .hint("git_log with `path` lists the commits that changed it.")),
    }
}
