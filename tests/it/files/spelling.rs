//! A disk that ignores case and normal form, as a Mac's does.

use std::process::{Child, Command};

use serde_json::json;

use super::*;
use crate::support::eventually;

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";

/// A sandbox whose project lies on a disk that ignores case.
struct Disk {
    sandbox: Sandbox,
    /// The FUSE process. A Mac's own disk ignores case, so it needs none.
    mount: Option<Child>,
}

impl Disk {
    fn with_commit(files: &[(&str, &str)]) -> Self {
        let mut sandbox = Sandbox::new();
        let [store, disk] = ["store", "disk"].map(|name| sandbox.base.join(name));
        [&store, &disk].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let mount = cfg!(target_os = "linux").then(|| {
            std::fs::write(store.join("mounted"), "").unwrap();
            let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/services/folding_disk.py");
            let mut mount = Command::new("python3").arg(script).args([&store, &disk]).spawn().unwrap();
            eventually("the disk is mounted", || {
                assert!(mount.try_wait().unwrap().is_none(), "FUSE does not work here");
                disk.join("MOUNTED").exists()
            });
            mount
        });
        sandbox.root = disk.join(DECOMPOSED);
        sandbox.write_all(files);
        sandbox.commit_all("Start");
        assert_eq!(sandbox.git(&["config", "core.ignorecase"]), "true\n");
        Self { sandbox, mount }
    }

    fn tracked(&self) -> String {
        self.sandbox.git(&["ls-tree", "-r", "--name-only", "HEAD"])
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        _ = self.sandbox.command(&["stop"]).output();
        if let Some(mount) = &mut self.mount {
            _ = Command::new("fusermount3").arg("-uz").arg(self.sandbox.base.join("disk")).status();
            _ = mount.kill();
            _ = mount.wait();
        }
    }
}

#[test]
fn a_lease_holds_under_every_spelling() {
    let disk = Disk::with_commit(&[("src/App.ts", "one\n"), (&format!("{DECOMPOSED}.md"), "one\n")]);
    let (mut ann, mut bob) = (disk.sandbox.agent("ann"), disk.sandbox.agent("bob"));
    ann.ok("workspace_lease", json!({"paths": ["src/App.ts", format!("{DECOMPOSED}.md"), "src/New.ts", "Docs/*.MD"]}));
    for path in ["src/app.ts", "SRC/APP.TS", &format!("{COMPOSED}.md"), "src/new.ts", "docs/a.md"] {
        bob.err("fs_write", writing(path, "two\n"), "lease of agent `ann`");
        bob.err("workspace_lease", json!({"paths": [path]}), "lease of agent `ann`");
    }
    bob.ok("fs_write", writing("src/other.ts", "two\n"));
}

#[test]
fn names_that_differ_in_case_are_two_files_on_a_disk_that_tells_them_apart() {
    let sandbox = Sandbox::with_files(&[("App.ts", "upper\n"), ("app.ts", "lower\n")]);
    let are_two = sandbox.read("App.ts") != sandbox.read("app.ts");
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("workspace_lease", json!({"paths": ["App.ts", "New.ts"]}));
    for path in ["app.ts", "new.ts"] {
        assert_eq!(bob.call("fs_write", writing(path, "changed\n")).is_refused(&["lease of agent `ann`"]), !are_two);
    }
}

#[test]
fn unseen_work_is_kept_under_every_spelling() {
    let disk = Disk::with_commit(&[("src/App.ts", "one\n")]);
    let (mut ann, mut bob) = (disk.sandbox.agent("ann"), disk.sandbox.agent("bob"));
    ann.ok("fs_write", writing("src/App.ts", "ann\n"));
    ann.ok("fs_write", writing(COMPOSED, "ann\n"));
    for path in ["Src/app.ts", DECOMPOSED] {
        bob.err("fs_write", writing(path, "bob\n"), "written by agent `ann`");
    }
    assert_eq!(content(&mut bob, "SRC/APP.TS"), "ann\n");
    assert_eq!(bob.ok("fs_edit", editing("src/app.ts", "ann", "bob"))["path"], "src/App.ts");
    bob.ok("fs_write", writing("src/APP.ts", "last\n"));
    assert_eq!(bob.ok("git_status", json!({}))["unstaged"], json!(["src/App.ts"]));
    assert_eq!(bob.ok("fs_search", json!({"pattern": "last", "path": "SRC"}))["matches"][0]["file"], "src/App.ts");
}

#[test]
fn the_root_is_one_workspace_under_every_spelling() {
    let disk = Disk::with_commit(&[("a.txt", "one\n")]);
    let sandbox = &disk.sandbox;
    let respelled = sandbox.root.with_file_name(COMPOSED.to_uppercase());
    let mut ann = sandbox.agent("ann");
    assert_eq!(content(&mut ann, respelled.join("a.txt").to_str().unwrap()), "one\n");
    ann.ok("workspace_lease", json!({"paths": ["a.txt"]}));
    let mut bob = Client::start(sandbox.command(&["run", "--workspace"]).current_dir(&respelled));
    bob.err("fs_write", writing("a.txt", "two\n"), "lease of agent `ann`");
    assert_eq!(sandbox.status()["agents"].as_array().unwrap().len(), 2);
}

#[test]
fn a_rename_that_changes_only_the_case_is_committed_and_can_be_undone() {
    let disk = Disk::with_commit(&[("Button.tsx", "one\n"), ("Lib/a.ts", "a\n"), ("Link.tsx", "two\n")]);
    let sandbox = &disk.sandbox;
    let mut ann = sandbox.agent("ann");
    let moved = ann.ok("fs_move", json!({"from": "Button.tsx", "to": "button.tsx"}));
    ann.ok("fs_undo", undoing(&moved));
    assert_eq!(paths_below(&sandbox.root), ["Button.tsx", "Lib", "Lib/a.ts", "Link.tsx"]);

    ann.ok("fs_move", json!({"from": "Button.tsx", "to": "button.tsx"}));
    ann.ok("fs_edit", editing("button.tsx", "one", "changed"));
    ann.ok("fs_move", json!({"from": "Lib", "to": "lib"}));
    let committed = ann.ok("git_commit", json!({"message": "Rename"}));
    assert_eq!(committed["files"], json!(["Button.tsx", "Lib/a.ts", "button.tsx", "lib/a.ts"]));
    assert_eq!(disk.tracked(), "Link.tsx\nbutton.tsx\nlib/a.ts\n");
    assert_eq!(sandbox.git(&["show", "HEAD:button.tsx"]), "changed\n");

    for (from, to, named) in [("Link.tsx", "link.tsx", "link.tsx"), ("link.tsx", "LINK.tsx", ".")] {
        std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
        ann.ok("git_commit", json!({"message": "Rename", "paths": [named]}));
        assert!(disk.tracked().contains(to) && !disk.tracked().contains(from), "{}", disk.tracked());
    }
    assert_eq!(sandbox.git(&["ls-files"]), disk.tracked());
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_folder_that_git_spells_otherwise_is_not_renamed_by_a_commit() {
    let disk = Disk::with_commit(&[("lib/a.ts", "a\n"), ("lib/b.ts", "b\n")]);
    let sandbox = &disk.sandbox;
    // As after a checkout of a commit that has changed the folder's case.
    std::fs::rename(sandbox.path("lib"), sandbox.path("Lib")).unwrap();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("lib/a.ts", "a", "ann"));
    bob.ok("fs_edit", editing("lib/b.ts", "b", "bob"));
    let committed = ann.ok("git_commit", json!({"message": "m", "paths": ["lib"]}));
    assert_eq!([&committed["files"], &committed["uncommitted"]], [&json!(["lib/a.ts"]), &json!(["lib/b.ts"])]);
    assert_eq!(bob.ok("git_commit", json!({"message": "m"}))["files"], json!(["lib/b.ts"]));
    assert_eq!(disk.tracked(), "lib/a.ts\nlib/b.ts\n");
}

#[test]
fn a_respelt_name_is_listed_and_searched_once() {
    let old = ["Docs/a.md".into(), format!("{DECOMPOSED}.md"), "src/Button.tsx".into()];
    let disk = Disk::with_commit(&old.each_ref().map(|path| (path.as_str(), "needle\n")));
    let mut client = disk.sandbox.client();
    let mut expected = old.clone();
    let renames = [("Docs", "docs"), (&old[1], &format!("{COMPOSED}.md")), (&old[2], "src/button.tsx")];
    assert_eq!(client.ok("fs_find", json!({"pattern": "*"}))["files"], json!(expected));
    for (from, to) in renames {
        std::fs::rename(disk.sandbox.path(from), disk.sandbox.path("between")).unwrap();
        std::fs::rename(disk.sandbox.path("between"), disk.sandbox.path(to)).unwrap();
        expected = expected.map(|path| path.replace(from, to));
        expected.sort();
        assert_eq!(client.ok("fs_search", json!({"pattern": "needle", "output": "files"}))["files"], json!(expected));
        assert_eq!(client.ok("fs_find", json!({"pattern": "*"}))["files"], json!(expected));
    }
}

#[test]
fn an_undo_names_the_file_that_has_taken_the_name() {
    let disk = Disk::with_commit(&[("Old.ts", "one\n"), ("Moved.ts", "one\n")]);
    let mut ann = disk.sandbox.agent("ann");
    let deleted = ann.ok("fs_delete", json!({"path": "Old.ts"}));
    let moved = ann.ok("fs_move", json!({"from": "Moved.ts", "to": "else.ts"}));
    for (change, path) in [(deleted, "old.ts"), (moved, "moved.ts")] {
        ann.ok("fs_write", writing(path, "new\n"));
        ann.err("fs_undo", undoing(&change), &format!("created again since, as `{path}`"));
        assert_eq!(disk.sandbox.read(path), "new\n");
    }
}
