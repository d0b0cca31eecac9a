//! A copy's own git directory.
//!
//! It borrows the repository's objects, and has its refs, settings and hooks as copies. So nothing that git does there,
//! be it a stash, a commit or `git config`, reaches the repository.

use std::fs;
use std::path::Path;

use base::Result;
use base::os::{FileKind, as_path, bytes_of};
use bstr::{ByteSlice, ByteVec};
use git2::ObjectFormat;

use super::files::{entries, kind_at, make_link, remove, write};
use super::site::{Site, Wanted};

/// Settings whose names start so describe the original's files, or would start a daemon for the copy.
const NOT_INHERITED: [&str; 15] = [
    "include.",
    "includeif.",
    "extensions.",
    "core.repositoryformatversion",
    "core.bare",
    "core.worktree",
    "core.fsmonitor",
    "core.splitindex",
    "core.ignorestat",
    "core.checkstat",
    "core.trustctime",
    "index.sparse",
    "gc.auto",
    "maintenance.auto",
    "submodule.recurse",
];

/// The hooks, and what the filters of git-crypt and transcrypt need. Through a link to the folder, `pre-commit install` in
/// the copy would rewrite the repository's hooks.
const COPIED_FOLDERS: [&str; 3] = ["hooks", "git-crypt", "crypt"];

/// Makes the directory anew, but for its index.
pub fn renew(site: &Site, wanted: &Wanted) -> Result<()> {
    let (repository, git_dir) = (&site.view.repository, site.git_dir());
    if kind_at(&git_dir) != Some(FileKind::Folder) {
        remove(&git_dir)?;
    }
    for (name, _) in entries(&git_dir).into_iter().filter(|(name, _)| name != "index") {
        remove(&git_dir.join(name))?;
    }
    let objects = repository.common_dir.join("objects");
    write(&git_dir.join("objects/info/alternates"), [bytes_of(&objects), b"\n"].concat())?;
    write(&git_dir.join("config"), settings(site)?)?;
    let shared =
        ["shallow", "info/exclude", "info/attributes", "info/grafts"].map(|name| (&repository.common_dir, name));
    for (folder, name) in shared.into_iter().chain([(&repository.git_dir, "info/sparse-checkout")]) {
        if let Ok(content) = fs::read(folder.join(name)) {
            write(&git_dir.join(name), content)?;
        }
    }
    write_refs(site, wanted)?;
    COPIED_FOLDERS.iter().try_for_each(|name| copy_entry(site, &repository.common_dir.join(name), &git_dir.join(name)))
}

fn settings(site: &Site) -> Result<Vec<u8>> {
    let view = &site.view;
    let list = || view.git(&["config", "--list", "--show-scope", "-z"]).output();
    let listing = view.repository.remember("settings by scope".into(), list)?;
    let mut file = Vec::new();
    // LFS finds its objects here, and adds new ones where a commit needs them.
    let lfs = view.repository.common_dir.join(view.repository.config.get("lfs.storage").unwrap_or("lfs"));
    let mut is_past_condition = false;
    for [scope, setting] in Vec::from_iter(listing.split_str("\0")).as_chunks().0 {
        let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b"true"));
        // The user's own files are read in the copy too, but what they include may depend on the repository's path.
        is_past_condition |= key.starts_with(b"includeif.");
        let is_needed = matches!(*scope, b"local" | b"worktree") || is_past_condition && *scope != b"command";
        if is_needed && !NOT_INHERITED.iter().any(|start| key.starts_with(start.as_bytes())) {
            let moved = (key == b"core.hookspath").then(|| hooks_path(site, value));
            add_setting(&mut file, key, moved.as_deref().unwrap_or(value));
        }
    }
    let is_sha256 = view.repository.format == ObjectFormat::Sha256;
    let own = [
        ("core.repositoryformatversion", if is_sha256 { "1" } else { "0" }),
        ("core.bare", "false"),
        ("core.fsmonitor", "false"),
        ("core.splitindex", "false"),
        ("core.ignorestat", "false"),
        // The checksum takes half the time of a write, but old tools cannot read an index without it.
        ("index.skiphash", if site.has_large_index() { "true" } else { "false" }),
        ("gc.auto", "0"),
        ("maintenance.auto", "false"),
    ];
    for (key, value) in own.into_iter().chain(is_sha256.then_some(("extensions.objectformat", "sha256"))) {
        add_setting(&mut file, key.as_bytes(), value.as_bytes());
    }
    add_setting(&mut file, b"lfs.storage", bytes_of(&lfs));
    Ok(file)
}

/// A relative path that leaves the checkout must still lead to the same folder.
fn hooks_path(site: &Site, value: &[u8]) -> Vec<u8> {
    let relocation = site.relocation();
    match value.starts_with(b"../") {
        true => bytes_of(&site.original().join(as_path(value))).into(),
        false => relocation.bytes(value).unwrap_or_else(|| value.into()),
    }
}

fn add_setting(file: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    let quoted = |text: &[u8]| {
        [b"\"", &text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")[..], b"\""].concat()
    };
    let Some((group, name)) = key.rsplit_once_str(".") else { return };
    let header = match group.split_once_str(".") {
        Some((section, subsection)) => [section, b" ", &quoted(subsection)].concat(),
        None => group.into(),
    };
    file.extend([b"[", &header[..], b"]\n\t", name, b" = ", &quoted(value), b"\n"].concat());
}

/// The stash stays behind: a hook that stashes should find its own entry alone.
fn write_refs(site: &Site, wanted: &Wanted) -> Result<()> {
    let git_dir = site.git_dir();
    let branch = wanted.branch.as_ref().map(|name| format!("refs/heads/{}", name.trim_prefix("refs/heads/")));
    let listing = site.view.git(&["for-each-ref", "--format=%(objectname) %(refname) %(symref)"]).output()?;
    let mut packed = Vec::new();
    for line in listing.lines() {
        match line.split_str(" ").collect::<Vec<_>>()[..] {
            [_, name, _] if name == b"refs/stash" || branch.as_ref().is_some_and(|own| name == own.as_bytes()) => {}
            [id, name, b""] => packed.extend([id, b" ", name, b"\n"].concat()),
            [_, name, target] => write(&git_dir.join(as_path(name)), [b"ref: ", target, b"\n"].concat())?,
            _ => {}
        }
    }
    let head = match (&branch, wanted.head) {
        (None, Some(commit)) => commit.to_string(),
        _ => format!("ref: {}", branch.as_deref().unwrap_or("refs/heads/main")),
    };
    if let Some((branch, commit)) = branch.zip(wanted.head) {
        packed.push_str(format!("{commit} {branch}\n"));
    }
    fs::create_dir_all(git_dir.join("refs/heads"))?;
    write(&git_dir.join("packed-refs"), packed)?;
    Ok(write(&git_dir.join("HEAD"), head + "\n")?)
}

fn copy_entry(site: &Site, source: &Path, place: &Path) -> Result<()> {
    let relocation = site.relocation();
    match kind_at(source).filter(|_| source.extension().is_none_or(|extension| extension != "sample")) {
        Some(FileKind::Link) => make_link(place, &relocation.link(source, &source.read_link()?, place))?,
        Some(FileKind::Folder) => {
            fs::create_dir(place)?;
            for entry in source.read_dir()? {
                let name = entry?.file_name();
                copy_entry(site, &source.join(&name), &place.join(&name))?;
            }
        }
        Some(FileKind::File) => {
            let content = fs::read(source)?;
            let moved = relocation.script(source, &content).filter(|_| !content.contains(&0));
            fs::write(place, moved.unwrap_or(content))?;
            fs::set_permissions(place, source.metadata()?.permissions())?;
        }
        Some(FileKind::Other) | None => {}
    }
    Ok(())
}
