//! Which memory project a call without `project_id` means.

use serde_json::{Value, json};

use super::{UNKNOWN, add, database, id, refusal};
use crate::support::{Client, Sandbox, each};

fn titles_in(sandbox: &Sandbox, folder: &str) -> Value {
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path(folder)));
    each(&client.ok("entry-get", json!({}))["entries"], "title")
}

#[test]
fn reading_never_creates_the_database() {
    let sandbox = Sandbox::new();
    let mut reader = sandbox.client();
    for tool in ["entry-get", "task-list", "audit-get", "memory-facts-get"] {
        assert_eq!(reader.ok(tool, json!({}))["count"], 0);
    }
    assert_eq!(reader.ok("entry-search", json!({"query": "x"}))["count"], 0);
    assert_eq!(reader.ok("project-list", json!({}))["projects"], json!([]));
    refusal(&mut reader, "project-get", json!({}), "nothing is saved");
    assert!(!database(&sandbox).exists());

    add(&mut sandbox.client(), "from another process", "");
    assert_eq!(reader.ok("entry-get", json!({}))["count"], 1);
}

#[test]
fn worktrees_and_subfolders_share_their_repository_s_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("web/package.json", "{}");
    sandbox.write("../elsewhere/file", "");
    add(&mut sandbox.client(), "before git init", "");
    sandbox.commit_all("first");
    sandbox.git(&["worktree", "add", "-q", "../second"]);
    for folder in [".", "web", "../second", "../second/web"] {
        assert_eq!(titles_in(&sandbox, folder), json!(["before git init"]), "{folder}");
    }
    assert_eq!(titles_in(&sandbox, "../elsewhere"), json!([]));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn memory_follows_a_repository_that_is_moved_and_passes_to_a_new_clone_in_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    sandbox.commit_all("first");
    add(&mut sandbox.client(), "kept", "");
    std::fs::rename(&sandbox.root, sandbox.base.join("moved")).unwrap();
    std::fs::create_dir(&sandbox.root).unwrap();
    sandbox.git(&["clone", "-q", "../moved", "."]);
    sandbox.git(&["clone", "-q", "../moved", "../elsewhere"]);
    let titles = ["../moved", ".", "../elsewhere"].map(|folder| titles_in(&sandbox, folder));
    assert_eq!(titles, [json!(["kept"]), json!(["kept"]), json!([])]);
}

#[test]
fn the_config_binds_a_project_by_name_or_id() {
    let sandbox = Sandbox::new();
    let bind = |project: &str| {
        sandbox.write("better-mcp.json", json!({"tools": {"memory": {"project": project}}}).to_string());
        sandbox.client()
    };
    let mut client = bind("team");
    add(&mut client, "shared", "");
    let project = client.ok("project-get", json!({}))["project"].take();
    assert_eq!(project["name"], "team");
    assert_eq!(bind(&id(&project)).ok("entry-get", json!({}))["count"], 1);
    refusal(&mut bind(UNKNOWN), "task-create", json!({"title": "t"}), "tools.memory.project");
}

#[test]
fn project_info_tells_an_arriving_agent_what_there_is() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    assert_eq!(client.ok("project_info", json!({}))["memory"], Value::Null);
    assert!(!database(&sandbox).exists());

    add(&mut client, "plan", "");
    let tasks = [("later", "low"), ("finished", "critical"), ("first", "high")];
    let [_, finished, _] =
        tasks.map(|(title, priority)| id(&client.ok("task-create", json!({"title": title, "priority": priority}))));
    client.ok("task-update", json!({"id": finished, "status": "completed"}));
    client.ok("task-claim", json!({"agent": "ann"}));
    let memory = &sandbox.client().ok("project_info", json!({}))["memory"];
    assert_eq!([&memory["entries"], &memory["openTasks"]], [1, 2]);
    assert_eq!(each(&memory["latestEntries"], "title"), json!(["plan"]));
    assert_eq!(each(&memory["tasks"], "title"), json!(["first", "later"]));
    assert_eq!(each(&memory["tasks"], "claimedBy"), json!(["ann", null]));
}
