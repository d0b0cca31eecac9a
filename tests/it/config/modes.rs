use serde_json::json;

use super::{agent_in, info};
use crate::support::{Client, Sandbox, assert_contains, succeed};

const VARIABLE: &str = "ALLOWED_DIRECTORIES";

#[test]
fn allowed_directories_switch_their_toolset_on() {
    // `expected` is whether fs_read is offered, and whether read_file reads the project and the listed folder.
    for (config, flags, listed, expected) in [
        (None, &[][..], true, [false, false, true]),
        (None, &["--tools", "fs"], true, [true, false, true]),
        (Some(r#"{"tools": {"fs": {}}}"#), &[], true, [true, true, true]),
        (Some("{}"), &[], true, [false, false, true]),
        (None, &["--tools", "directories"], false, [false, true, false]),
        (None, &["--workspace", "--tools", "directories"], false, [false, true, false]),
    ] {
        let sandbox = Sandbox::with_files(&[("own.txt", ""), ("../listed/a.txt", "")]);
        config.inspect(|config| sandbox.write("better-mcp.json", config));
        let mut command = sandbox.command(&[&["run"], flags].concat());
        if listed {
            command.env(VARIABLE, format!(" {0}/listed ::{0}/missing", sandbox.base.display()));
        }
        let mut client = Client::start(&mut command);
        let has_fs = client.tool_names().contains(&"fs_read".into());
        let mut reads = |path| {
            !client
                .call("read_file", json!({"path": sandbox.base.join(path)}))
                .is_refused(&["outside the allowed paths"])
        };
        assert_eq!([has_fs, reads("app/own.txt"), reads("listed/a.txt")], expected, "{config:?} {flags:?}");
    }
}

#[test]
fn allowed_directories_serve_alone_from_anywhere() {
    let sandbox = Sandbox::with_files(&[("a.txt", "a")]);
    let mut client = Client::start(sandbox.command(&[]).current_dir(&sandbox.user_home).env(VARIABLE, &sandbox.root));
    assert_eq!(client.tool_names().len(), 7);
    assert_eq!(client.ok("read_file", json!({"path": "a.txt"}))["content"], "a");
}

#[test]
fn a_bad_list_of_directories_is_reported() {
    let sandbox = Sandbox::new();
    let missing = sandbox.path("missing");
    for (value, code, expected) in
        [(" : ", 1, "lists no directory"), ("src", 1, "relative"), (missing.to_str().unwrap(), 0, "does not exist")]
    {
        let output = sandbox.command(&["run"]).env(VARIABLE, value).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{message}");
        assert_contains(&message, VARIABLE);
        assert_contains(&message, expected);
    }
}

#[test]
fn stand_alone_memory_ignores_the_config() {
    let sandbox = Sandbox::with_files(&[("../home/better-mcp.json", "broken")]);
    let mut client = Client::start(
        sandbox.command(&["run", "--tools", "memory"]).current_dir(&sandbox.user_home).env("HTTP_PORT", "0"),
    );
    let names = client.tool_names();
    assert!(names.contains(&"project-get".into()) && !names.contains(&"project_info".into()), "{names:?}");
}

#[test]
fn the_home_folder_is_served_only_when_named() {
    let sandbox = Sandbox::with_files(&[("../home/.git/HEAD", ""), ("../home/code/a.txt", "")]);
    let output = sandbox.command(&["check"]).current_dir(&sandbox.user_home).output().unwrap();
    assert_contains(&String::from_utf8(output.stderr).unwrap(), "--root");
    let mut named = Client::start(&mut sandbox.command(&["run", "--root", "~"]));
    assert_eq!(info(&mut named)["root"], json!(sandbox.user_home));

    assert_eq!(info(&mut agent_in(&sandbox, "../home/code"))["root"], json!(sandbox.user_home.join("code")));
    succeed(sandbox.command(&["stop"]).current_dir(sandbox.user_home.join("code")));
}

#[test]
fn a_private_server_in_a_subfolder_respects_the_workspaces_work() {
    let sandbox = Sandbox::with_files(&[("api/leased", "")]);
    sandbox.commit_all("Start");
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_write", json!({"path": "api/new", "content": "Ann's"}));
    ann.ok("fs_write", json!({"path": "outside", "content": "Ann's"}));
    ann.ok("workspace_lease", json!({"paths": ["api/leased"]}));
    let mut private = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("api")));
    for path in ["new", "leased"] {
        private.err("fs_write", json!({"path": path, "content": ""}), "`ann`");
    }
    assert_eq!(private.ok("fs_undo", json!({}))["changes"].as_array().unwrap().len(), 1);
}

#[test]
fn the_directories_of_the_agent_that_started_the_server_are_not_everyones() {
    let sandbox = Sandbox::with_files(&[("../listed/a.txt", "")]);
    let mut ann = Client::start(sandbox.command(&["run", "--workspace"]).env(VARIABLE, sandbox.base.join("listed")));
    let file = json!({"path": sandbox.base.join("listed/a.txt")});
    ann.ok("read_file", file.clone());
    sandbox.agent("bob").err("read_file", file, VARIABLE);
}
