//! Repositories that keep their refs in a reftable, or name their objects by SHA-256.

use serde_json::json;

use super::{check_all, settle, sh, watching};
use crate::support::Sandbox;

fn each_format() -> [Sandbox; 3] {
    ["--ref-format=reftable", "--object-format=sha256", "--ref-format=reftable --object-format=sha256"].map(|format| {
        let sandbox = Sandbox::new();
        sh(&sandbox, &format!("git init -q {format}"));
        sh(
            &sandbox,
            "echo one > a; echo one > b; git add .; git commit -qm First
             git checkout -qb side; echo side > a; git commit -qam Side
             git checkout -q main; echo main > a; git commit -qam Main",
        );
        sandbox
    })
}

#[test]
fn an_operation_under_way_is_seen_and_left_alone() {
    for sandbox in each_format() {
        let mut client = watching(&sandbox);
        for (operation, arguments) in
            [("revert", "-n HEAD"), ("cherry-pick", "side"), ("merge", "side"), ("rebase", "side")]
        {
            settle(&mut client);
            assert_eq!(client.ok("git_status", json!({}))["operation"], json!(null));
            sh(&sandbox, &format!("git {operation} {arguments} || true; echo two > b"));
            assert_eq!(client.ok("git_status", json!({}))["operation"], operation);
            client.err(
                "git_commit",
                json!({"message": "Work", "paths": ["b"]}),
                &format!("a {operation} is under way"),
            );
            sh(&sandbox, &format!("git checkout -q b; git {operation} --abort"));
        }
    }
}

#[test]
fn every_tool_follows_the_refs() {
    for sandbox in each_format() {
        let mut client = watching(&sandbox);
        sh(&sandbox, "printf '[mailmap]\\nfile = ~/names' > ~/side; echo 'Renamed <test@example.com>' > ~/names");
        sh(&sandbox, "git config includeIf.onbranch:side.path '~/side'");
        for step in ["", "git checkout -q side", "git checkout -q main; git pack-refs", "git replace --graft HEAD side"]
        {
            settle(&mut client);
            sh(&sandbox, step);
            let log = client.ok("git_log", json!({}));
            let line = |entry: &serde_json::Value| format!("{} {}\n", entry["hash"], entry["author"]);
            let listed: String = log.as_array().unwrap().iter().map(line).collect();
            assert_eq!(listed, sandbox.git(&["log", r#"--format="%H" "%aN""#]), "{step}");

            client.ok("fs_write", json!({"path": "b", "content": "more\n", "append": true}));
            check_all(&sandbox, &mut client, step);
            let hash = client.ok("git_commit", json!({"message": "Work"}))["hash"].take();
            assert_eq!(hash, sandbox.git(&["rev-parse", "HEAD"]).trim());
            assert_eq!(client.ok("git_show", json!({"ref": "HEAD"}))["patch"], sandbox.git(&["show", "--format="]));
            assert_eq!(client.ok("git_blame", json!({"path": "b"})).as_array().unwrap().last().unwrap()["hash"], hash);
        }
    }
}

#[test]
fn a_file_is_secret_only_until_head_has_it() {
    for sandbox in each_format() {
        let mut client = sandbox.client();
        for name in ["first.pem", "second.pem"] {
            sandbox.write(name, "fixture\n");
            client.err("fs_read", json!({"path": name}), "secret");
            sandbox.commit_all("Fixture");
            assert_eq!(client.ok("fs_read", json!({"path": name}))["content"], "fixture\n");
        }
    }
}
