//! The modes in which the agent itself gets a call through: `auto`, `confirm` and `token`.

use serde_json::json;

use super::{audit, audit_path, decisions, id_of, log, logs, project};
use crate::support::{Client, Sandbox, assert_contains, eventually};

#[test]
fn auto_runs_and_audits() {
    let sandbox = project(json!({}));
    let mut client = sandbox.client();
    assert!(!client.tool_names().iter().any(|name| name.starts_with("auth_")));
    client.ok("shell_run", json!({"command": "greet"}));
    client.ok("shell_raw", json!({"command": "echo ran >> log", "agent": "ann"}));
    let [line] = &audit(&sandbox)[..] else { panic!("one call was gated") };
    assert_eq!([&line["agent"], &line["tool"], &line["decision"]], ["ann", "shell_raw", "allowed"]);
    assert_contains(line["target"].as_str().unwrap(), "echo ran >> log");
    assert!(line["time"].is_string());

    std::fs::File::options().write(true).open(audit_path(&sandbox)).unwrap().set_len(11 << 20).unwrap();
    let archive = audit_path(&sandbox).with_extension("log.2026");
    std::fs::write(&archive, "kept by a person").unwrap();
    client.ok("shell_raw", logs("fills"));
    client.ok("shell_raw", logs("begins"));
    assert_eq!(audit(&sandbox).len(), 1);
    assert!(audit_path(&sandbox).with_extension("log.1").metadata().unwrap().len() > 11 << 20);
    assert!(archive.exists());
}

#[test]
fn deleting_one_hard_link_leaves_the_approval_for_another_valid() {
    let sandbox = project(json!({"mode": "confirm"}));
    sandbox.write("a", "shared");
    std::fs::hard_link(sandbox.path("a"), sandbox.path("b")).unwrap();
    let mut client = sandbox.client();
    let ids = ["a", "b"].map(|path| id_of(&client.ok("fs_delete", json!({"path": path, "permanent": true}))));
    for id in ids {
        client.ok("auth_confirm", id);
    }
    assert!(!sandbox.path("a").exists() && !sandbox.path("b").exists());
}

#[test]
fn a_confirmed_reply_that_fills_the_budget_is_cut_only_by_its_tool() {
    let sandbox = project(json!({"mode": "confirm"}));
    sandbox.write("a", "x\n");
    let mut client = sandbox.client();
    let edits = json!([{"oldText": "x", "newText": "y".repeat(200_000)}]);
    let id = id_of(&client.ok("fs_edit", json!({"path": "a", "edits": edits})));
    let notices = client.call("auth_confirm", id).notices;
    assert_contains(&notices, "Only the diff was cut");
    assert!(!notices.contains("Ask for less"), "{notices}");
}

#[test]
fn an_id_runs_its_call_once_and_only_for_its_agent() {
    let sandbox = project(json!({"mode": "confirm"}));
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let id = id_of(&ann.ok("shell_raw", logs("ran")));
    bob.err("auth_confirm", id.clone(), "another agent");
    bob.err("auth_reject", id.clone(), "another agent");
    assert_eq!(bob.ok("auth_status", json!({})), json!({"pending": [], "count": 0}));
    assert_eq!(log(&sandbox), "");

    let calls: Vec<_> = (0..10).map(|_| ann.send("auth_confirm", id.clone())).collect();
    let ran: Vec<_> = calls
        .into_iter()
        .map(|call| ann.receive(call))
        .filter(|reply| !reply.is_refused(&["No call is pending"]))
        .collect();
    let [confirmed] = &ran[..] else { panic!("{ran:?}") };
    let confirmed = confirmed.json();
    assert_eq!(
        json!([confirmed["confirmed"], confirmed["tool"], confirmed["result"]["exitCode"]]),
        json!([true, "shell_raw", 0])
    );
    ann.err("auth_confirm", id, "already used");
    assert_eq!(log(&sandbox), "ran\n");
    assert_eq!(decisions(&sandbox), ["pending", "confirmed"]);
}

#[test]
fn a_background_start_is_gated_all_the_same() {
    let sandbox = project(json!({"mode": "confirm"}));
    let mut client = sandbox.client();
    let blocked = client.ok("shell_bg_start", json!({"command": "deploy"}));
    assert_contains(blocked["preview"].as_str().unwrap(), "echo deployed >> log");
    assert_eq!(client.ok("shell_bg_list", json!({})), json!([]));
    let job = client.ok("auth_confirm", id_of(&blocked))["result"]["jobId"].take();
    assert_eq!(client.ok("shell_bg_status", json!({"jobId": job, "wait": 50}))["exitCode"], 0);
    assert_eq!(log(&sandbox), "deployed\n");
}

#[test]
fn a_change_after_the_preview_voids_the_id() {
    let sandbox = project(json!({"mode": "confirm"}));
    sandbox.write("a.txt", "one\n");
    let mut client = sandbox.client();
    let blocked = client.ok("fs_edit", json!({"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]}));
    assert_contains(blocked["preview"].as_str().unwrap(), "-one\n+two");
    sandbox.write("a.txt", "one\nmore\n");
    client.err("auth_confirm", id_of(&blocked), "changed after the preview");
    assert_eq!(sandbox.read("a.txt"), "one\nmore\n");
    assert_eq!(decisions(&sandbox), ["pending", "void"]);
}

#[test]
fn status_lists_and_reject_drops() {
    let sandbox = project(json!({"mode": "confirm"}));
    let mut client = sandbox.client();
    let content = "a line\n".repeat(100_000);
    let blocked = client.ok("fs_write", json!({"path": "big.txt", "content": content}));
    let status = client.ok("auth_status", json!({}));
    let listed = &status["pending"][0];
    assert_eq!(
        json!([status["count"], listed["id"], listed["args"]["path"]]),
        json!([1, blocked["confirmationId"], "big.txt"])
    );
    assert!(status.to_string().len() < 1000 && listed["createdAt"].is_string());
    assert_contains(listed["prompt"].as_str().unwrap(), "big.txt");

    assert_eq!(client.ok("auth_reject", id_of(&blocked)), json!({"rejected": true, "existed": true}));
    assert_eq!(client.ok("auth_reject", id_of(&blocked)), json!({"rejected": true, "existed": false}));
    client.err("auth_confirm", id_of(&blocked), "No call is pending");
    assert!(!sandbox.path("big.txt").exists());
}

#[test]
fn a_cut_preview_says_so_and_the_call_runs_whole() {
    let tools = json!({"shell": {"allowRaw": true}});
    let sandbox =
        Sandbox::with_config(json!({"auth": {"mode": "confirm"}, "tools": tools, "limits": {"replyChars": 4000}}));
    let (mut client, word) = (sandbox.client(), "x".repeat(9000));
    let blocked = client.ok("shell_raw", logs(&word));
    assert!(blocked["truncated"] == true && blocked.to_string().len() <= 4000);
    client.ok("auth_confirm", id_of(&blocked));
    assert_eq!(log(&sandbox).trim(), word);
}

#[test]
fn an_id_expires() {
    let sandbox = project(json!({"mode": "confirm", "confirmTimeout": 100}));
    let mut client = sandbox.client();
    let id = id_of(&client.ok("shell_raw", logs("late")));
    eventually("it expires", || client.ok("auth_status", json!({}))["count"] == 0);
    client.err("auth_confirm", id, "expired");
    assert_eq!(decisions(&sandbox), ["pending", "expired"]);
}

#[test]
fn one_agent_cannot_fill_the_list() {
    let sandbox = project(json!({"mode": "confirm"}));
    let mut client = sandbox.client();
    (0..100).for_each(|_| _ = id_of(&client.ok("shell_raw", logs("x"))));
    client.err("shell_raw", logs("x"), "Too many calls are pending");
    id_of(&client.ok("shell_raw", json!({"command": "true", "agent": "another"})));
}

#[test]
fn a_stored_call_keeps_its_project_and_environment() {
    let projects = json!([{"name": "api", "root": "api"}, {"name": "web", "root": "web"}]);
    let sandbox = Sandbox::with_config(
        json!({"auth": {"mode": "confirm"}, "tools": {"shell": {"allowRaw": true}}, "projects": projects}),
    );
    sandbox.write("api/file", "");
    sandbox.write("web/file", "");
    let mut first =
        Client::start(sandbox.command(&["run", "--workspace"]).env("BETTER_MCP_AGENT", "ann").env("WORD", "first"));
    let blocked = first.ok("shell_raw", json!({"command": "echo $WORD > log", "project": "web"}));
    drop(first);
    let mut again = sandbox.agent("ann");
    assert_eq!(again.ok("auth_status", json!({}))["count"], 1);
    again.ok("auth_confirm", id_of(&blocked));
    assert_eq!(sandbox.read("web/log"), "first\n");
}

#[test]
fn a_restart_of_the_actor_fails_closed() {
    let sandbox = project(json!({"mode": "confirm"}));
    let mut client = sandbox.client();
    let id = id_of(&client.ok("shell_raw", logs("lost")));
    client.err("auth_status", json!({"agent": "panic-in-actor"}), "was restarted");
    client.err("auth_confirm", id, "unknown");
    let id = id_of(&client.ok("shell_raw", logs("new")));
    client.ok("auth_confirm", id);
    assert_eq!(log(&sandbox), "new\n");
}

#[test]
fn the_token_must_match_and_the_gate_can_be_narrowed() {
    let sandbox = project(json!({"mode": "token", "token": "open-sesame", "gate": ["shell"]}));
    let mut client = sandbox.client();
    for token in [json!(null), json!(""), json!("open"), json!("open-sesame!")] {
        let reply = client.ok("shell_raw", json!({"command": "echo wrong >> log", "confirmationToken": token}));
        assert!(reply["blocked"] == true && reply.get("confirmationId").is_none());
        assert!(!reply.to_string().contains("sesame"));
    }
    client.ok("shell_raw", json!({"command": "echo right >> log", "confirmationToken": "open-sesame"}));
    client.ok("fs_write", json!({"path": "log", "content": "ungated\n", "append": true}));
    assert_eq!(log(&sandbox), "right\nungated\n");
    assert_eq!(decisions(&sandbox), ["blocked", "blocked", "blocked", "blocked", "allowed", "allowed"]);
    assert!(!std::fs::read_to_string(audit_path(&sandbox)).unwrap().contains("sesame"));
}

#[test]
fn a_change_while_the_confirmed_call_waits_for_the_lock_voids_it() {
    let auth = json!({"mode": "confirm", "gate": ["files"]});
    let sandbox = Sandbox::with_config(json!({"auth": auth, "tools": {"fs": {}, "git": {}}}));
    sandbox.commit_all("first");
    // Ignored, so that nobody's unread work refuses the call first.
    sandbox.write_all(&[("d/old", "old\n"), (".gitignore", "d\n")]);
    let mut ann = sandbox.agent("ann");
    let blocked = ann.ok("fs_delete", json!({"path": "d", "recursive": true, "permanent": true}));
    // As another workspace's server holds it for a write to this repository.
    let lock = std::fs::File::open(sandbox.path("")).unwrap();
    lock.lock().unwrap();
    let confirming = ann.send("auth_confirm", id_of(&blocked));
    eventually("it has passed the gate", || decisions(&sandbox).contains(&json!("confirmed")));
    sandbox.write("d/new", "new\n");
    lock.unlock().unwrap();
    assert_contains(&ann.receive(confirming).text, "changed after the preview");
    assert_eq!(sandbox.read("d/new"), "new\n");
}

#[test]
fn another_database_or_branch_voids_the_id() {
    let tools = json!({"git": {}, "db": {"url": "${URL}", "readOnly": false}});
    let sandbox = Sandbox::with_config(json!({"auth": {"mode": "confirm"}, "tools": tools}));
    sandbox.commit_all("first");
    for (file, text) in [("dev.db", ""), ("prod.db", ""), (".env", "URL=sqlite:dev.db")] {
        sandbox.write(file, text);
    }
    let mut client = sandbox.client();
    let write = client.ok("db_query", json!({"sql": "CREATE TABLE t (a)"}));
    let commit = client.ok("git_commit", json!({"message": "Work", "paths": ["dev.db"]}));
    sandbox.write(".env", "URL=sqlite:prod.db");
    sandbox.git(&["switch", "-qc", "other"]);
    for blocked in [write, commit] {
        client.err("auth_confirm", id_of(&blocked), "changed after the preview");
    }
    assert_eq!(sandbox.read("prod.db"), "");
}

#[test]
fn a_file_too_large_to_hash_voids_the_id_when_it_changes() {
    let sandbox = project(json!({"mode": "confirm"}));
    let large = std::fs::File::create(sandbox.path("large")).unwrap();
    large.set_len(70 << 20).unwrap();
    let mut client = sandbox.client();
    let blocked = client.ok("fs_delete", json!({"path": "large", "permanent": true}));
    large.set_len(71 << 20).unwrap();
    client.err("auth_confirm", id_of(&blocked), "changed after the preview");
}
