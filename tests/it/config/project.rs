use std::os::unix::fs::symlink;

use serde_json::json;

use super::info;
use crate::support::{Client, Sandbox};

#[test]
fn counts_follow_ignore_rules_and_later_changes() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "out\n"), ("src/a.rs", "12345"), ("out/big", "ignored")]);
    let mut client = sandbox.client();
    let mut counts = || {
        let info = info(&mut client);
        ["fileCount", "directoryCount", "totalSizeBytes"].map(|key| info[key].as_u64().unwrap())
    };
    assert_eq!(counts(), [2, 1, 9]);
    sandbox.write("lib/b.rs", "1");
    assert_eq!(counts(), [3, 2, 10]);

    sandbox.write("better-mcp.json", r#"{"tools": {"fs": {"allowedPaths": ["src"]}}}"#);
    assert_eq!(info(&mut sandbox.client())["fileCount"], 1);
    sandbox.write("src/deep/c.rs", "");
    for (allowed, files) in [(json!(["src/deep", "src", "lib"]), 3), (json!(["../home"]), 0)] {
        sandbox.write("better-mcp.json", json!({"tools": {"fs": {"allowedPaths": allowed}}}).to_string());
        assert_eq!(info(&mut sandbox.client())["fileCount"], files);
    }
}

#[test]
fn flags_narrow_what_is_reported() {
    let sandbox = Sandbox::with_files(&[("Makefile", "all:\n")]);
    let info = info(&mut Client::start(&mut sandbox.command(&["run", "--read-only", "--tools", "fs,shell"])));
    assert_eq!([&info["enabledTools"], &info["availableCommands"]], [&json!(["filesystem"]), &json!([])]);
}

#[test]
fn a_folder_resource_lists_names_that_can_be_read() {
    let sandbox = Sandbox::with_files(&[
        ("better-mcp.json", r#"{"resources": {"docs": "manual"}}"#),
        (".gitignore", "*.tmp"),
        ("manual/a.md", "A"),
        ("manual/deep/b.md", "B"),
        ("manual/c.tmp", ""),
    ]);
    let mut client = sandbox.client();
    assert_eq!(client.ok("read_resource", json!({"name": "docs"}))["content"], "docs/a.md\ndocs/deep/b.md\n");
    let file = client.ok("read_resource", json!({"name": "docs/deep/b.md"}));
    assert_eq!([&file["name"], &file["content"], &file["path"]], ["docs/deep/b.md", "B", "manual/deep/b.md"]);
    client.err("read_resource", json!({"name": "doc"}), "Did you mean `docs`?");
}

#[test]
fn resources_are_confined() {
    let sandbox = Sandbox::with_config(json!({"resources": {"docs": "docs", "out": "../out.md", "key": "a.pem"}}));
    for path in ["docs/a.md", "../out.md", "private.md", "a.pem"] {
        sandbox.write(path, "hidden words");
    }
    symlink("../private.md", sandbox.path("docs/link.md")).unwrap();
    let mut client = sandbox.client();
    let absolute = format!("docs/{}", sandbox.path("private.md").display());
    for (name, cause) in [
        ("out", "outside the allowed paths"),
        ("key", "is a secret file"),
        ("docs/../private.md", "outside the resource"),
        ("docs/link.md", "outside the resource"),
        (&absolute, "outside the resource"),
    ] {
        assert!(!client.err("read_resource", json!({"name": name}), cause).contains("hidden words"));
    }
}

#[test]
fn the_pages_of_a_long_resource_add_up() {
    let text = format!("{}{}\nend", "é line\n".repeat(700), "x".repeat(3000));
    let sandbox =
        Sandbox::with_files(&[("README.md", &text), ("better-mcp.json", r#"{"limits": {"replyChars": 2000}}"#)]);
    let mut client = sandbox.client();
    let (mut whole, mut page) = (String::new(), json!({"truncated": true}));
    while page["truncated"] == true {
        let arguments = json!({"name": "readme", "offset": page["nextOffset"], "column": page["nextColumn"]});
        page = client.ok("read_resource", arguments);
        whole += page["content"].as_str().unwrap();
    }
    assert_eq!(whole, text);
}

#[test]
fn choosing_a_project_changes_only_that_agent() {
    let sandbox = Sandbox::with_files(&[("website/package.json", "{}")]);
    let (mut a, mut b) = (sandbox.agent("a"), sandbox.agent("b"));
    assert_eq!(a.ok("workspace_set_project", json!({"name": "website"})), json!({"activeProject": "website"}));
    assert_eq!([&info(&mut a)["project"], &info(&mut b)["project"]], ["website", "app"]);
    assert_eq!(a.ok("project_info", json!({"agent": "sub"}))["project"], "app");
    a.err("workspace_set_project", json!({"name": "websit"}), "Did you mean `website`?");
}
