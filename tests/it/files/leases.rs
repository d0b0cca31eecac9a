use serde_json::json;

use super::*;
use crate::support::{assert_contains, eventually};

fn leasing(paths: &[&str]) -> Value {
    json!({"paths": paths, "reason": "refactoring"})
}

#[test]
fn a_lease_stops_every_change_by_anyone_else() {
    let sandbox = Sandbox::with_files(&[("src/lib/a.ts", "a"), ("free", "")]);
    link(&sandbox, "alias", "src/lib/a.ts");
    let (mut ann, mut bob, mut private) = (sandbox.agent("ann"), sandbox.agent("bob"), sandbox.client());
    let earlier = bob.ok("fs_edit", editing("src/lib/a.ts", "a", "b"));
    let lease = ann.ok("workspace_lease", leasing(&["src/lib/**"]))["leases"][0].clone();
    assert_eq!((&lease["paths"], &lease["agent"]), (&json!(["src/lib/**"]), &json!("ann")));
    for (tool, arguments) in [
        ("fs_write", writing("src/lib/new.ts", "")),
        ("fs_write", writing("alias", "")),
        ("fs_edit", editing("src/lib/a.ts", "b", "c")),
        ("fs_mkdir", at("src/lib/d")),
        ("fs_delete", json!({"path": "src", "recursive": true})),
        ("fs_move", json!({"from": "src", "to": "old"})),
        ("fs_move", json!({"from": "free", "to": "src/lib/free"})),
        ("fs_undo", undoing(&earlier)),
    ] {
        let refusal = bob.err(tool, arguments, "lease of agent `ann`");
        ["refactoring", &lease["expiresAt"].as_str().unwrap()[..19]]
            .iter()
            .for_each(|part| assert_contains(&refusal, part));
    }
    private.err("fs_write", writing("src/lib/new.ts", ""), "`ann`");
    assert!(!private.tool_names().contains(&"workspace_lease".into()));
    assert_eq!(content(&mut bob, "src/lib/a.ts"), "b");
    bob.ok("fs_write", writing("src/library.ts", ""));
    ann.ok("fs_write", writing("src/lib/own.ts", ""));
    bob.ok("workspace_lease", json!({"paths": ["src/lib/**"], "release": true}));
    bob.err("fs_write", writing("src/lib/new.ts", ""), "lease of agent `ann`");
    assert_eq!(ann.ok("workspace_lease", json!({"paths": ["src/lib/**"], "release": true}))["leases"], json!([]));
    bob.ok("fs_write", writing("src/lib/new.ts", ""));
}

#[test]
fn leases_that_could_share_a_file_exclude_each_other_all_or_none() {
    let sandbox = Sandbox::with_files(&[("src/a.ts", ""), ("app/[id]/page.tsx", ""), ("Makefile", "")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    for (first, second, overlap) in [
        ("src", "src/deep/new.ts", true),
        ("src/**", "**/*.ts", true),
        ("src/*.ts", "src/a.*", true),
        ("src/*.{ts,js}", "src/b.js", true),
        ("*", "src/a.ts", true),
        (".", "Makefile", true),
        ("app/[id]/page.tsx", "app/*/page.tsx", true),
        ("app/[id]/page.tsx", "app/i/page.tsx", false),
        ("**/*.ts", "**/*.md", false),
        ("**/*.ts", "Makefile", false),
        ("src/*.ts", "src/deep/a.ts", false),
        ("src", "src2/**", false),
    ] {
        for (first, second) in [(first, second), (second, first)] {
            ann.ok("workspace_lease", leasing(&[first]));
            let reply = bob.call("workspace_lease", leasing(&["unrelated.txt", second]));
            assert_eq!(reply.is_refused(&["lease of agent `ann`"]), overlap, "{first} and {second}: {reply:?}");
            let left = ann.ok("workspace_lease", json!({"release": true}));
            assert_eq!(left["leases"].as_array().unwrap().len(), usize::from(!overlap));
            bob.ok("workspace_lease", json!({"release": true}));
        }
    }
    for (arguments, cause) in [
        (leasing(&[]), "`paths` is empty"),
        (leasing(&["../**"]), "outside the allowed paths"),
        (leasing(&["a/[z"]), "unclosed character class"),
        (json!({"paths": ["a"], "ttl": -1}), "`ttl` must be"),
    ] {
        ann.err("workspace_lease", arguments, cause);
    }
}

#[test]
fn a_waiting_agent_learns_of_a_leases_release_expiry_or_holders_exit() {
    let sandbox = Sandbox::new();
    let mut bob = sandbox.agent("bob");
    for ending in ["release", "expiry", "exit"] {
        let mut ann = Some(sandbox.agent("ann"));
        ann.as_mut().unwrap().ok("workspace_lease", leasing(&[ending]));
        let cursor = bob.ok("workspace_changes", json!({}))["cursor"].clone();
        if ending == "expiry" {
            ann.as_mut().unwrap().ok("workspace_lease", json!({"paths": [ending], "ttl": 0.3}));
        }
        let waiting = bob.send("workspace_changes", json!({"since": cursor, "wait": 600}));
        match ending {
            "release" => _ = ann.as_mut().unwrap().ok("workspace_lease", json!({"release": true})),
            "exit" => ann = None,
            _ => {}
        }
        assert_eq!(bob.receive(waiting).json()["leases"], json!([]));
        bob.ok("fs_write", writing(ending, ""));
        drop(ann);
    }
}

#[test]
fn a_lease_outlasts_the_actor_and_the_server_but_not_its_holder() {
    let sandbox = Sandbox::new();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("workspace_lease", leasing(&["f"]));
    bob.err("fs_read", json!({"path": "f", "agent": "panic-in-actor"}), "was restarted");
    bob.err("fs_write", writing("f", ""), "`ann`");
    assert_contains(&sandbox.succeed(&["status"]), "refactoring");
    sandbox.kill_server();
    reconnect(&mut bob);
    bob.err("fs_write", writing("f", ""), "`ann`");
    drop(ann);
    eventually("the lease has ended", || !bob.call("fs_write", writing("f", "")).is_refused(&["`ann`"]));
}

#[test]
fn a_lease_outlasts_a_restart() {
    let sandbox = Sandbox::new();
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    for round in 0..crate::support::rounds(5) {
        let path = round.to_string();
        ann.ok("workspace_lease", leasing(&[&path]));
        sandbox.succeed(&["restart", "--port", "0"]);
        reconnect(&mut bob);
        bob.err("fs_write", writing(&path, ""), "`ann`");
        reconnect(&mut ann);
    }
    drop(ann);
    eventually("the lease has ended", || !bob.call("fs_write", writing("0", "")).is_refused(&["`ann`"]));
}

#[test]
fn a_lease_from_a_terminal_binds_other_servers_until_its_release() {
    let sandbox = Sandbox::new();
    sandbox.succeed(&["call", "--workspace", "workspace_lease", r#"{"paths": ["f"]}"#]);
    let mut private = sandbox.client();
    private.err("fs_write", writing("f", ""), "`terminal`");
    sandbox.succeed(&["call", "--workspace", "workspace_lease", "release=true"]);
    private.ok("fs_write", writing("f", ""));
}
