//! Settings follow every file that they come from.

use serde_json::json;

use super::{agent_in, info};
use crate::support::{Client, Sandbox, let_timestamps_age};

fn commands(client: &mut Client) -> String {
    info(client)["availableCommands"].to_string()
}

fn settled_client(sandbox: &Sandbox, folder: &str) -> Client {
    let_timestamps_age();
    Client::start(sandbox.command(&["run"]).current_dir(sandbox.path(folder)))
}

#[test]
fn a_makefile_or_justfile_of_any_name_is_followed() {
    for file in ["GNUmakefile", "makefile", "Justfile", ".justfile"] {
        let sandbox = Sandbox::with_files(&[(file, "old:\n")]);
        let mut client = settled_client(&sandbox, "");
        assert_eq!(commands(&mut client), r#"["old"]"#);
        sandbox.write(file, "new:\n");
        assert_eq!(commands(&mut client), r#"["new"]"#, "{file}");
    }
}

#[test]
fn the_nearest_lock_file_is_followed() {
    let prefixed = |client: &mut Client, manager: &str| commands(client).contains(&format!("\"{manager}:test\""));
    for folder in ["", "web/"] {
        let sandbox =
            Sandbox::with_files(&[("web/package.json", r#"{"scripts": {"test": "x"}}"#), ("web/Makefile", "test:\n")]);
        let lock_file = format!("{folder}yarn.lock");
        let mut client = settled_client(&sandbox, "web");
        assert!(prefixed(&mut client, "npm"));
        sandbox.write(&lock_file, "");
        assert!(prefixed(&mut client, "yarn"), "{lock_file}");

        let mut unused = settled_client(&sandbox, "web");
        std::fs::remove_file(sandbox.path(&lock_file)).unwrap();
        assert!(prefixed(&mut unused, "npm"), "{lock_file}");
    }
}

#[test]
fn a_manifest_deleted_before_the_first_call_is_noticed() {
    let sandbox = Sandbox::with_files(&[("Makefile", "old:\n")]);
    let mut client = settled_client(&sandbox, "");
    std::fs::remove_file(sandbox.path("Makefile")).unwrap();
    assert_eq!(commands(&mut client), "[]");
}

#[test]
fn new_documents_and_tools_are_noticed() {
    let sandbox = Sandbox::with_files(&[("Makefile", "old:\n"), ("db/seed.sql", "")]);
    let mut client = settled_client(&sandbox, "");
    assert_eq!(info(&mut client)["stack"], json!([]));
    for (file, resource) in [("HANDOFF.md", "handoff"), ("db/schema.sql", "schema")] {
        sandbox.write(file, "new");
        assert_eq!(client.ok("read_resource", json!({"name": resource}))["content"], "new");
        let_timestamps_age();
        info(&mut client);
    }
    sandbox.write("Dockerfile", "");
    assert_eq!(info(&mut client)["stack"], json!(["docker"]));
}

#[test]
fn an_idle_agent_hears_of_new_workspace_members() {
    for (file, text) in [("pnpm-workspace.yaml", "packages: [vendor/a]"), ("go.work", "use ./vendor/a")] {
        let sandbox =
            Sandbox::with_files(&[("vendor/a/package.json", r#"{"name": "a"}"#), ("vendor/a/go.mod", "module a")]);
        let mut agent = agent_in(&sandbox, "");
        agent.ok("fs_info", json!({"path": "."}));
        let_timestamps_age();
        sandbox.write(file, text);
        agent.wait_for(|message| message["method"] == "notifications/tools/list_changed");
    }
}
