use serde_json::json;

use super::*;

/// The changes since `cursor`, each as `kind path agent`. It advances `cursor`.
fn since(client: &mut Client, cursor: &mut Value, wait: u32) -> Vec<String> {
    let news = client.ok("workspace_changes", json!({"since": cursor, "wait": wait}));
    *cursor = news["cursor"].clone();
    let line = |change: &Value| ["kind", "path", "agent"].map(|key| change[key].as_str().unwrap_or("-")).join(" ");
    news["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_change_is_reported_once_with_its_author() {
    let sandbox = Sandbox::with_files(&[("old", "x"), ("doomed", ""), (".gitignore", "out\n")]);
    let (mut ann, mut bob, mut cursor) = (sandbox.agent("ann"), sandbox.agent("bob"), Value::Null);
    assert!(since(&mut bob, &mut cursor, 0).is_empty());
    ann.ok("fs_write", writing("d/new", "1"));
    ann.ok("fs_edit", editing("old", "x", "y"));
    ann.ok("fs_move", json!({"from": "d", "to": "e"}));
    let expected = ["created d/new ann", "modified old ann", "created e/new ann", "deleted d/new ann"];
    assert_eq!(since(&mut bob, &mut cursor, 0), expected);
    for path in ["old", "typed", "out/ignored"] {
        sandbox.write(path, "outside");
    }
    std::fs::remove_file(sandbox.path("doomed")).unwrap();
    assert_eq!(since(&mut bob, &mut cursor, 0), ["deleted doomed -", "modified old -", "created typed -"]);
    sandbox.client().ok("fs_write", writing("private", ""));
    assert_eq!(since(&mut bob, &mut cursor, 0), ["created private test"]);
    assert!(since(&mut bob, &mut cursor, 0).is_empty());
    let agents = json!([{"name": "ann", "project": "app"}, {"name": "bob", "project": "app"}]);
    assert_eq!(bob.ok("workspace_changes", json!({"wait": 0.05}))["agents"], agents);
    bob.err("workspace_changes", json!({"since": "yesterday"}), "is not a cursor");
}

#[test]
fn a_wait_ends_at_the_first_change_from_anywhere() {
    let sandbox = Sandbox::new();
    let (mut ann, mut bob, mut private, mut cursor) =
        (sandbox.agent("ann"), sandbox.agent("bob"), sandbox.client(), Value::Null);
    since(&mut bob, &mut cursor, 0);
    for author in ["ann", "test", "-"] {
        std::thread::scope(|scope| {
            let waiting = scope.spawn(|| since(&mut bob, &mut cursor, 600));
            ann.ok("workspace_changes", json!({"wait": 0.05}));
            match author {
                "ann" => _ = ann.ok("fs_write", writing(author, "")),
                "test" => _ = private.ok("fs_write", writing(author, "")),
                _ => sandbox.write(author, ""),
            }
            assert_eq!(waiting.join().unwrap(), [format!("created {author} {author}")]);
        });
    }
}

#[test]
fn many_changes_come_in_pages_and_none_is_lost() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}, "limits": {"replyChars": 2000}}));
    let (mut ann, mut cursor) = (sandbox.agent("ann"), Value::Null);
    since(&mut ann, &mut cursor, 0);
    (100..300).for_each(|number| sandbox.write(format!("d/{number}"), ""));
    let pages: Vec<_> =
        std::iter::repeat_with(|| since(&mut ann, &mut cursor, 0)).take_while(|page| !page.is_empty()).collect();
    assert!(pages.len() > 3);
    assert_eq!(pages.concat(), (100..300).map(|number| format!("created d/{number} -")).collect::<Vec<_>>());
}

#[test]
fn a_file_that_is_moved_away_right_after_its_writing_is_reported_as_deleted() {
    let sandbox = Sandbox::with_files(&[("d/old", "")]);
    let (mut ann, mut cursor) = (sandbox.agent("ann"), Value::Null);
    since(&mut ann, &mut cursor, 0);
    for folder in ["d", "fresh"] {
        ann.ok("fs_write", writing(&format!("{folder}/new"), "1"));
        std::fs::rename(sandbox.path(folder), sandbox.path(format!("{folder}.moved"))).unwrap();
        assert!(since(&mut ann, &mut cursor, 0).contains(&format!("deleted {folder}/new -")));
    }
}

#[test]
fn every_cursor_from_before_a_restart_hears_of_the_gap_once() {
    let sandbox = Sandbox::new();
    let mut agents = ["ann", "bob"].map(|name| sandbox.agent(name));
    let cursors = agents.each_mut().map(|agent| agent.ok("workspace_changes", json!({}))["cursor"].take());
    sandbox.kill_server();
    sandbox.write("unseen", "");
    // A new agent gets no notice of the gap, and its call does not take the notice from the others.
    assert_eq!(sandbox.agent("cy").call("workspace_changes", json!({})).notices, "");
    for (name, cursor) in ["ann", "bob"].into_iter().zip(cursors) {
        let mut agent = sandbox.agent(name);
        let reply = agent.call("workspace_changes", json!({"since": cursor, "wait": 600}));
        crate::support::assert_contains(&reply.notices, "may be missing");
        assert_eq!(agent.call("workspace_changes", json!({"since": reply.json()["cursor"]})).notices, "");
    }
}
