//! Submodules and nested repositories, reached by path.

use serde_json::json;

use super::commit::append;
use super::{repository, settle, sh};
use crate::support::{Sandbox, assert_contains, each};

/// An npm workspace with a submodule at `lib` and an ignored clone at `vendor/tool`, neither of them a package.
fn workspace() -> Sandbox {
    let sandbox = repository(&[
        ("package.json", r#"{"name": "root", "workspaces": ["packages/*"]}"#),
        ("packages/web/package.json", r#"{"name": "web"}"#),
        (".gitignore", "vendor\n"),
    ]);
    sh(
        &sandbox,
        "git init -q ../lib; (cd ../lib; echo one > a; echo one > b; git add .; git commit -qm Inner)
         git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm Submodule
         git clone -q ../lib vendor/tool",
    );
    sandbox
}

#[test]
fn every_tool_reaches_them_by_path() {
    let sandbox = workspace();
    let mut ann = sandbox.agent("ann");
    for top in ["lib", "vendor/tool"] {
        let (file, inside) = (format!("{top}/a"), format!("{top}/"));
        settle(&mut ann);
        assert_eq!(ann.ok("git_diff", json!({"path": inside}))["files"], json!([]));
        append(&mut ann, &file, "more");
        for path in [&file, &inside] {
            let diff = ann.ok("git_diff", json!({"path": path}));
            assert_eq!([&diff["files"], &diff["patch"]], [&json!([file]), &json!(sandbox.git(&["-C", top, "diff"]))]);
        }
        let committed = ann.ok("git_commit", json!({"message": "Work", "paths": [file]}));
        assert_eq!(committed["hash"], sandbox.git(&["-C", top, "rev-parse", "HEAD"]).trim());
        assert_eq!(sandbox.git(&["-C", top, "status", "--short"]), "");

        assert_eq!(each(&ann.ok("git_blame", json!({"path": file})), "message"), json!(["Inner", "Work"]));
        for path in [&file, &inside] {
            assert_eq!(each(&ann.ok("git_log", json!({"path": path})), "message"), json!(["Work", "Inner"]));
        }
        assert_eq!(ann.ok("git_show", json!({"ref": "HEAD~", "path": file}))["content"], "one\n");
        assert_eq!(ann.ok("git_show", json!({"ref": format!("HEAD~:{file}")}))["content"], "one\n");
        assert_eq!(ann.ok("git_show", json!({"ref": committed["hash"], "path": top}))["files"], json!([file]));
        assert_eq!(ann.ok("git_diff", json!({"target": "HEAD~..HEAD", "path": inside}))["files"], json!([file]));
        ann.err("git_log", json!({"ref": "nowhere", "path": file}), top);
    }
    let from_package = ann.ok("git_blame", json!({"path": "../../lib/a", "project": "web"}));
    assert_eq!(each(&from_package, "message"), json!(["Inner", "Work"]));
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Submodule\nFirst\n");
}

#[test]
fn a_submodules_name_is_its_entry_in_the_outer_repository() {
    let sandbox = workspace();
    let mut ann = sandbox.agent("ann");
    append(&mut ann, "lib/a", "more");
    let log = ann.call("git_log", json!({"path": "lib"}));
    assert_eq!(each(&log.json(), "message"), json!(["Submodule"]));
    assert_contains(&log.notices, "`lib/`");
    assert_eq!(each(&ann.ok("git_log", json!({"path": "vendor/tool"})), "message"), json!(["Inner"]));
    ann.err("git_commit", json!({"message": "Work", "paths": ["lib"]}), "`lib/`");
    ann.err("git_commit", json!({"message": "Work", "paths": ["lib", "lib/a"]}), "lib/a; then lib");

    assert_contains(&ann.call("git_commit", json!({"message": "Work", "paths": ["lib/"]})).notices, "the path `lib`");
    assert_eq!(ann.ok("git_commit", json!({"message": "Record", "paths": ["lib"]}))["files"], json!(["lib"]));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn the_callers_files_go_to_one_repository_at_a_time() {
    let sandbox = workspace();
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    append(&mut ann, "notes", "more");
    ann.ok("fs_read", json!({"path": "lib/a"}));
    ann.ok("fs_delete", json!({"path": "lib/a"}));
    append(&mut ann, "vendor/tool/new", "more");
    append(&mut bob, "lib/b", "more");
    let first = ann.call("git_commit", json!({"message": "Work"}));
    assert_eq!(first.json()["files"], json!(["notes"]));
    assert_contains(&first.notices, "other repositories: lib, vendor/tool.");
    for file in ["lib/a", "vendor/tool/new"] {
        assert_eq!(ann.ok("git_commit", json!({"message": "Work"}))["files"], json!([file]));
    }
    ann.err("git_commit", json!({"message": "Work"}), "nothing to commit");
    assert_eq!(sandbox.git(&["-C", "lib", "status", "--short"]), " M b\n");
}
