use serde_json::{Value, json};

use super::{repository, sh, watching};
use crate::support::{Client, Sandbox, assert_contains};

/// No way of asking for `path`, or for everything, shows `HIDDEN`.
fn check_hidden(sandbox: &Sandbox, client: &mut Client, path: &str, from_top: &str) {
    let blob = sandbox.git(&["rev-parse", &format!("old:{from_top}")]);
    sandbox.git(&["tag", "blob", blob.trim()]);
    let mut calls: Vec<(&str, Value)> = vec![
        ("git_diff", json!({})),
        ("git_diff", json!({"staged": true})),
        ("git_diff", json!({"path": path})),
        ("git_show", json!({"ref": "old", "path": path})),
        ("git_blame", json!({"path": path})),
    ];
    let folder = from_top.rsplit_once('/').map_or("", |(folder, _)| folder);
    let spellings =
        [format!("old:{from_top}"), format!("old:./{path}"), format!(":{from_top}"), format!("old:{folder}")];
    for spelling in spellings.iter().map(String::as_str).chain(["old", "HEAD", "blob", blob.trim(), "old^{tree}"]) {
        calls.extend([("git_show", json!({"ref": spelling})), ("git_log", json!({"ref": spelling}))]);
        for target in [spelling.into(), format!("{spelling}..HEAD"), format!("HEAD:plain..{spelling}")] {
            calls.push(("git_diff", json!({"target": target})));
        }
    }
    for (tool, arguments) in calls {
        let reply = client.call(tool, arguments.clone());
        assert!(!reply.text.contains("HIDDEN"), "{tool} {arguments}: {}", reply.text);
    }
}

#[test]
fn a_secret_shows_in_no_commit_and_no_diff() {
    let sandbox = repository(&[(".env", "KEY=HIDDEN\n"), ("plain", "shown\n")]);
    sh(&sandbox, "git tag old; git rm -q --cached .env; git commit -qm Untrack; git add .env; echo B=HIDDEN >> .env");
    let mut client = watching(&sandbox);
    check_hidden(&sandbox, &mut client, ".env", ".env");
    let first = client.ok("git_show", json!({"ref": "old"}));
    assert_eq!([&first["files"], &first["withheld"]], [&json!([".env", "plain"]), &json!([".env"])]);
    assert_contains(first["patch"].as_str().unwrap(), "+shown");
    client.err("git_show", json!({"ref": "old:.env"}), "secret");
}

#[test]
fn a_file_committed_in_head_is_no_secret() {
    let sandbox = repository(&[("test.pem", "sample\n")]);
    assert_eq!(sandbox.client().ok("git_show", json!({"ref": "HEAD", "path": "test.pem"}))["content"], "sample\n");
}

#[test]
fn nothing_outside_the_allowed_paths_is_shown_or_listed() {
    let config = r#"{"tools": {"fs": {"allowedPaths": ["src", "fresh/inner"]}}}"#;
    let sandbox = repository(&[
        ("better-mcp.json", config),
        ("plain", "HIDDEN\n"),
        ("src/a", "one\n"),
        ("src/leaving", "goes away\n"),
        ("src-private/k", "HIDDEN\n"),
    ]);
    sh(
        &sandbox,
        "git tag old; echo HIDDEN >> src-private/k; git commit -qam More; echo HIDDEN >> src-private/k; echo two >> src/a
         git mv src/leaving src-private/left; mkdir -p fresh/inner; touch fresh/outer fresh/inner/x src-private/new",
    );
    let mut client = watching(&sandbox);
    check_hidden(&sandbox, &mut client, "src-private/k", "src-private/k");
    let status = client.ok("git_status", json!({}));
    assert_eq!([&status["staged"], &status["unstaged"]], [&json!(["src/leaving"]), &json!(["src/a"])]);
    assert_eq!(status["untracked"], json!(["fresh/inner/"]));
    for (tool, arguments) in [("git_status", json!({})), ("git_diff", json!({})), ("git_diff", json!({"stat": true}))] {
        assert!(!client.call(tool, arguments).text.contains("src-private"));
    }
    client.err("git_log", json!({"path": "src/../src-private"}), "outside");
}

#[test]
fn a_project_below_the_top_sees_only_itself() {
    let sandbox = repository(&[("plain", "HIDDEN\n"), ("api/a", "one\n"), ("web/k", "HIDDEN\n")]);
    sh(&sandbox, "git tag old; echo HIDDEN >> web/k; echo two >> api/a");
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("api")));
    check_hidden(&sandbox, &mut client, "../web/k", "web/k");
    assert_eq!(client.ok("git_status", json!({}))["unstaged"], json!(["a"]));
    assert_eq!(client.ok("git_show", json!({"ref": "HEAD:api/a"}))["content"], "one\n");
}

#[test]
fn gits_config_is_secret_once_it_holds_a_login() {
    let sandbox = repository(&[("plain", "")]);
    let mut client = sandbox.client();
    sandbox.git(&["remote", "add", "origin", "git@example.com:app.git"]);
    client.ok("fs_read", json!({"path": ".git/config"}));
    sandbox.git(&["remote", "set-url", "origin", "https://HIDDEN@example.com/app.git"]);
    client.err("fs_read", json!({"path": ".git/config"}), "secret");
    for path in [".git/config", ".git"] {
        assert!(!client.call("fs_search", json!({"pattern": "url", "path": path})).text.contains("HIDDEN"));
    }
}
