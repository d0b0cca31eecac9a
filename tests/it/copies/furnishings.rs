//! The ignored files of a copy.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::json;

use super::{Bytes, call_mine, copy_of, mine, repository, team};
use crate::files::{editing, writing};
use crate::support::{Sandbox, assert_contains};

fn ignoring(rules: &str, files: &[(&str, &str)]) -> Sandbox {
    repository(&[&[(".gitignore", rules)], files].concat(), json!({}))
}

#[test]
fn settings_and_generated_files_follow_the_checkout() {
    let sandbox = ignoring(".env\n*.gen\ndist\n", &[("src/a.gen", "1\n"), ("dist/app", "old\n"), ("dist/gone", "")]);
    sandbox.write(".env", format!("DATA={}/data\nAPI_TOKEN=a-very-secret-value\n", sandbox.root.display()));
    let [mut ann, _bob] = team(&sandbox);
    let printed =
        mine(&mut ann, "cat src/a.gen; grep -cF \"DATA=$PWD/data\" .env; grep TOKEN .env; echo SPOILT=1 > .env");
    assert_eq!(printed, "1\n1\nAPI_TOKEN=***");

    sandbox.write_all(&[("src/a.gen", "2\n"), ("new/b.gen", "3\n")]);
    std::fs::remove_file(sandbox.path("dist/gone")).unwrap();
    assert_eq!(mine(&mut ann, "cat src/a.gen new/b.gen; ls dist; grep -c TOKEN .env"), "2\n3\napp\n1");
}

#[test]
fn an_agents_build_is_kept_for_it_and_for_nobody_else() {
    let sandbox = ignoring("dist\n", &[("dist/app", "of the checkout\n")]);
    let [mut ann, mut bob] = team(&sandbox);
    let building = "echo of ann > dist/app; echo > dist/map";
    mine(&mut ann, building);
    assert_eq!(mine(&mut ann, "cat dist/app"), "of ann");
    assert_eq!(mine(&mut bob, "cat dist/*"), "of the checkout");

    mine(&mut ann, building);
    sandbox.write("dist/app", "built again\n");
    assert_eq!(mine(&mut ann, "cat dist/*"), "built again");
    mine(&mut ann, "rm -r dist");
    assert_eq!(mine(&mut ann, "cat dist/*"), "built again");
}

#[test]
fn make_trusts_no_output_of_the_checkout_and_sees_each_new_input() {
    let files = [("Makefile", "app: source input\n\t@cat source input > app\n"), ("source", "one\n"), ("input", "a\n")];
    let sandbox = ignoring("app\ninput\n", &files);
    let [mut ann, mut bob] = team(&sandbox);
    bob.ok("fs_edit", editing("source", "one", "two"));
    assert_eq!(bob.printed("make -s; cat app"), "two\na");
    assert_eq!(mine(&mut ann, "make -s; cat app"), "one\na");
    sandbox.write("input", "b\n");
    assert_eq!(mine(&mut ann, "make -s; cat app"), "one\nb");
    assert_eq!(bob.printed("make -s; cat app"), "two\nb");
    assert_eq!(mine(&mut ann, "make -s; cat app"), "one\nb");
}

#[test]
fn build_folders_and_large_output_are_left_out_with_one_notice_unless_listed() {
    let sandbox = ignoring("target\ndata\n", &[("target/CACHEDIR.TAG", ""), ("data/small.csv", "1\n")]);
    (0..10_000).for_each(|number| drop(File::create(sandbox.path(format!("data/{number}"))).unwrap()));
    let [mut ann, _bob] = team(&sandbox);
    let reply = call_mine(&mut ann, "ls -d target data");
    assert_eq!(reply.json()["stdout"], "");
    assert_contains(&reply.notices, "not copied: data, target");
    assert_eq!(call_mine(&mut ann, "true").notices, "");

    sandbox.write(".worktreeinclude", "*.csv\ntarget\n");
    assert_eq!(mine(&mut ann, "ls data/* target/*"), "data/small.csv\ntarget/CACHEDIR.TAG");
    sandbox.write_all(&[("data/small.csv", "2\n"), ("data/0", "x")]);
    assert_eq!(mine(&mut ann, "cat data/*"), "2");
}

#[test]
fn a_file_that_only_anothers_uncommitted_rule_ignores_stays_out() {
    let sandbox = ignoring("dist\n", &[("dist/tracked", "committed\n"), ("dist/made", "made\n")]);
    sandbox.git(&["add", "-f", "dist/tracked"]);
    sandbox.commit_all("forced");
    let [mut ann, mut bob] = team(&sandbox);
    bob.ok("fs_edit", editing(".gitignore", "dist", "dist\nscratch"));
    sandbox.write_all(&[("scratch", "bob's"), ("dist/tracked", "uncommitted\n")]);
    for _ in 0..2 {
        assert_eq!(mine(&mut ann, "cat dist/*; git status -s; test ! -e scratch"), "made\ncommitted");
        sandbox.write_all(&[("scratch", "again"), ("dist/tracked", "again\n")]);
    }
}

#[test]
fn only_what_no_install_rewrites_is_shared_with_the_checkout() {
    let manifests = [
        ("node_modules/plain/package.json", "{}"),
        ("node_modules/@scope/built/package.json", r#"{"scripts": {"postinstall": "make"}}"#),
        ("node_modules/patched/package.json", "{}"),
        ("node_modules/.package-lock.json", "{}"),
        ("node_modules/.prisma/client/index.js", ""),
        ("patches/patched+1.0.0.patch", ""),
    ];
    let sandbox = ignoring("node_modules/*\n", &manifests);
    let [mut ann, _bob] = team(&sandbox);
    let (before, copy) = (Bytes::of(&sandbox.root), copy_of(&mut ann));
    let is_linked =
        |file: &str| copy.join(file).metadata().unwrap().ino() == sandbox.path(file).metadata().unwrap().ino();
    let can_clone =
        sandbox.program("cp").args(["--reflink=always", ".gitignore", "../clone"]).output().unwrap().status.success();
    assert_eq!(is_linked(manifests[0].0), !can_clone && cfg!(target_os = "linux"));
    for (file, _) in &manifests[1..5] {
        mine(&mut ann, &format!("echo rewritten > {file}"));
    }
    mine(&mut ann, "rm -r node_modules");
    before.assert_changed(&sandbox.root, &[]);

    sandbox.write("node_modules/added/index.js", "new\n");
    std::fs::remove_dir_all(sandbox.path("node_modules/plain")).unwrap();
    assert_eq!(mine(&mut ann, "ls node_modules; cat node_modules/added/*"), "@scope\nadded\npatched\nnew");
}

#[test]
fn no_link_leads_a_write_out_of_the_copy() {
    let sandbox = ignoring(
        "node_modules\nalias\nout\n",
        &[("src/a", "1\n"), ("out/b", "2\n"), ("../modules/dep/index.js", "3\n")],
    );
    symlink("../modules", sandbox.path("node_modules")).unwrap();
    symlink(sandbox.path("src"), sandbox.path("alias")).unwrap();
    let [mut ann, mut bob] = team(&sandbox);
    let shared = Bytes::of(&sandbox.base.join("modules"));
    assert_eq!(
        mine(
            &mut ann,
            "cat node_modules/dep/*; rm -r node_modules/dep; cd -P alias; git rev-parse --show-prefix; test ! -e ../bobs.txt"
        ),
        "3\nsrc/"
    );
    shared.assert_changed(&sandbox.base.join("modules"), &[]);

    // Bringing the copy up to date must not go through links that have been left in it either.
    let (copy, before) = (copy_of(&mut ann), Bytes::of(&sandbox.root));
    for folder in ["src", "out"] {
        std::fs::remove_dir_all(copy.join(folder)).unwrap();
        symlink(sandbox.path(folder), copy.join(folder)).unwrap();
    }
    assert_eq!(mine(&mut bob, "test ! -L src -a ! -L out; cat src/a out/b node_modules/dep/*"), "1\n2\n3");
    before.assert_changed(&sandbox.root, &[]);
}

#[test]
fn a_lock_file_that_is_not_the_installed_one_is_named_with_its_command() {
    let sandbox = ignoring("node_modules\n", &[("web/pnpm-lock.yaml", "one\n"), ("web/node_modules/a/index.js", "")]);
    let [mut ann, mut bob] = team(&sandbox);
    assert_eq!(call_mine(&mut ann, "true").notices, "");
    bob.ok("fs_read", json!({"path": "web/pnpm-lock.yaml"}));
    bob.ok("fs_write", writing("web/pnpm-lock.yaml", "two\n"));
    let notices = call_mine(&mut ann, "true").notices;
    ["`web/pnpm-lock.yaml` differs", "`pnpm install`"].iter().for_each(|part| assert_contains(&notices, part));
    assert_eq!(call_mine(&mut bob, "true").notices, "");
}

#[test]
fn a_worktree_inside_the_checkout_is_not_copied() {
    let sandbox = ignoring(".trees\n", &[(".trees/note", "")]);
    sandbox.git(&["worktree", "add", "-q", ".trees/other"]);
    let [mut ann, _bob] = team(&sandbox);
    assert_eq!(mine(&mut ann, "ls .trees"), "note");
}
