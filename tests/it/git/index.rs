//! The index that a commit leaves, in each of its formats.

use serde_json::json;

use super::commit::append;
use super::{check_status, repository, sh, watching};
use crate::support::Sandbox;

/// What must stay of the index's form: its version, its marks, and the extensions that git does not make anew.
fn form(sandbox: &Sandbox) -> (u8, String, [bool; 3]) {
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();
    let listing = sandbox.git(&["ls-files", "-v"]);
    let marks = listing.lines().filter(|line| !line.starts_with('H')).collect();
    (index[7], marks, [b"link", b"sdir", b"UNTR"].map(|name| index.array_windows().any(|bytes| bytes == name)))
}

#[test]
fn a_commit_keeps_the_index_right_and_in_its_form() {
    for setup in [
        "",
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git update-index --untracked-cache; git status",
        "git update-index --skip-worktree far/x; git update-index --assume-unchanged top",
        "git sparse-checkout set --sparse-index src",
        "git config index.skipHash true; git config index.threads 2; git update-index --force-write-index",
        "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm Long",
    ] {
        let sandbox = repository(&[("top", "one\n"), ("far/x", "one\n"), ("src/a", "one\n"), ("src/deep/b", "one\n")]);
        sh(&sandbox, &format!("{setup}\necho staged > src/staged; git add src/staged; git write-tree"));
        let (before, mut client) = (form(&sandbox), watching(&sandbox));
        for (deleted, written) in [(None, "src/deep/b"), (None, "src/new/c"), (Some("src/a"), "src/a/now-a-folder")] {
            deleted.inspect(|path| _ = client.ok("fs_delete", json!({"path": path})));
            append(&mut client, written, "more");
            client.ok("git_commit", json!({"message": "Work"}));
            assert_eq!(check_status(&sandbox, &mut client, setup)["staged"], json!(["src/staged"]), "{setup}");
            assert_eq!(form(&sandbox), before, "{setup}");
            // These trust the checksum, the remembered trees and the files' times.
            let script =
                "git fsck --no-dangling; git diff-files --name-only -- $0; git diff --name-only HEAD $(git write-tree)";
            let listed = crate::support::succeed(sandbox.program("sh").args(["-ec", script, written]));
            assert_eq!(listed, "src/staged\n", "{setup}");
        }
    }
}

#[test]
fn a_change_that_only_the_age_of_the_index_reveals_outlasts_a_commit() {
    let sandbox = repository(&[("mine", "one\n"), ("racy", "one\n")]);
    sh(
        &sandbox,
        "git config core.trustCtime false; touch -t 202001010000 racy; git update-index --refresh
         echo two > racy; touch -t 202001010000 racy .git/index",
    );
    let mut client = sandbox.client();
    append(&mut client, "mine", "more");
    client.ok("git_commit", json!({"message": "Work"}));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), " M racy\n");
}
