//! What a commit has, and whether a working file is the same. All of it blocks.

use base::Result;
use base::os::as_path;
use base::text::is_binary;
use bstr::{BString, ByteSlice};
use git2::{ErrorCode, ObjectType, Oid};

use super::repository::Repository;
use super::revision;
use super::trees::{self, Stored};
use super::view::View;

pub const MAX_MERGED_BYTES: u64 = 8 << 20;

/// A path, with what was stored there and what is now.
pub type Difference = (BString, [Option<Stored>; 2]);

/// Whether a working file with this content, or none, is what the commit has at `path`.
pub fn is_stored(view: &View, commit: Option<Oid>, path: &[u8], content: Option<&[u8]>) -> bool {
    match (commit.and_then(|commit| entry(view, commit, path)), content) {
        (Some(Stored { id, .. }), Some(content)) => {
            view.repository.hash(ObjectType::Blob, content).is_ok_and(|verbatim| verbatim == id)
                || converted_id(view, path, content) == Some(id)
        }
        (stored, content) => stored.is_none() && content.is_none(),
    }
}

/// `None` for a folder too.
pub fn entry(view: &View, commit: Oid, path: &[u8]) -> Option<Stored> {
    let repository = &view.repository;
    let quick =
        repository.in_process(|library| match library.find_commit(commit).ok()?.tree().ok()?.get_path(as_path(path)) {
            Ok(entry) => Some((entry.kind() != Some(ObjectType::Tree)).then(|| Stored::of(&entry))),
            Err(error) => (error.code() == ErrorCode::NotFound).then_some(None),
        });
    quick.unwrap_or_else(|| {
        let entry = view.git(&["ls-tree", &commit.to_string()]).paths([path]).despite_cancellation();
        match entry.output().ok()?.fields().collect::<Vec<_>>()[..] {
            [mode, kind, id, ..] if kind != b"tree" => parse_stored(&view.repository, mode, id),
            _ => None,
        }
    })
}

/// `None` for the zeros that stand for no file.
pub fn parse_stored(repository: &Repository, mode: &[u8], id: &[u8]) -> Option<Stored> {
    let mode = u32::from_str_radix(mode.to_str().ok()?, 8).ok().filter(|mode| *mode != 0)?;
    Some(Stored { mode, id: repository.parse_id(id).ok()? })
}

/// A blob that can be merged by its lines.
pub fn text(view: &View, id: Oid) -> Option<Vec<u8>> {
    blob(view, id, MAX_MERGED_BYTES).filter(|text| !is_binary(text, encoding_rs::UTF_8))
}

/// A blob's content, unless it is larger than `max_bytes`.
pub fn blob(view: &View, id: Oid, max_bytes: u64) -> Option<Vec<u8>> {
    let quick = view.repository.in_process(|library| match library.odb().ok()?.read_header(id).ok()?.0 as u64 {
        size if size > max_bytes => Some(None),
        _ => Some(Some(library.find_blob(id).ok()?.content().to_vec())),
    });
    quick.unwrap_or_else(|| {
        let ask = |what| view.git(&["cat-file", what, &id.to_string()]);
        ask("-s").line().ok()?.parse::<u64>().ok().filter(|size| *size <= max_bytes)?;
        ask("blob").output().ok()
    })
}

/// Each file that two commits or trees do not share, with what each has. `None` is what comes before the first commit.
pub fn differences(view: &View, commits: [Option<Oid>; 2]) -> Result<Vec<Difference>> {
    let quick = view.repository.in_process(|library| {
        let [old, new] = commits.map(|id| id.map(|id| trees::tree_of(library, id)).transpose());
        let mut files = Vec::new();
        trees::compare(library, [old.ok()?, new.ok()?], b"", &|_| true, &mut |path, sides| {
            files.push((path, sides));
            Some(())
        })?;
        Some(files)
    });
    if let Some(files) = quick {
        return Ok(files);
    }
    let empty = revision::empty_tree(view)?;
    let listing = view.git(&["diff-tree", "-r", "-z"]).args(commits.map(|id| id.unwrap_or(empty).to_string()));
    let listing = listing.despite_cancellation().output()?;
    let records = Vec::from_iter(listing.split_str("\0"));
    let file = |[sides, path]: &[&[u8]; 2]| match sides.trim_prefix(b":").fields().collect::<Vec<_>>()[..] {
        [old_mode, new_mode, old, new, _] => Some((
            (*path).into(),
            [parse_stored(&view.repository, old_mode, old), parse_stored(&view.repository, new_mode, new)],
        )),
        _ => None,
    };
    Ok(records.as_chunks().0.iter().filter_map(file).collect())
}

/// What `git add` would store, if it may convert the content. Converting the other way would not do: files with
/// either line ending are stored alike, and a checkout gives only one of them.
pub fn converted_id(view: &View, path: &[u8], content: &[u8]) -> Option<Oid> {
    let repository = &view.repository;
    if repository.in_process(|library| Some(repository.stores_verbatim(library, path, content))) == Some(true) {
        return None;
    }
    let hashing = view.git(&["hash-object", "--stdin", "--path"]).args([as_path(path)]).input(content);
    repository.parse_id(hashing.despite_cancellation().line().ok()?.as_bytes()).ok()
}
