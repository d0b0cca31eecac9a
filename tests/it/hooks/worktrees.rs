//! Hooks, where a repository has several worktrees.

use serde_json::json;

use super::{Hooks, bash, edit_by, on_file, owners, repository};
use crate::support::{Client, Sandbox, assert_contains, merged};

fn connection(sandbox: &Sandbox) -> Client {
    Client::start_as("claude-code", &mut sandbox.command(&["run", "--workspace"]), json!({}))
}

#[test]
fn an_agent_that_has_moved_edits_its_worktree_and_not_the_checkout_that_it_left() {
    let sandbox = repository();
    let (hooks, mut claude) = (Hooks::claude(&sandbox), connection(&sandbox));
    let made = claude.ok("git_worktree", json!({"branch": "side"}));
    let top = made["path"].as_str().unwrap();
    hooks.refused(&on_file("Edit", "a"), &format!("Edit {top}/a instead"));
    hooks.sub_agent("helper").refused(&on_file("Write", "new"), "the checkout that you left");
    hooks.change("Write", "../elsewhere", "no worktree has it");
    hooks.change("Edit", &format!("{top}/a"), "edited\n");
    assert_eq!(hooks.run(&format!("cd {top} && echo by a command > b")), "");
    assert_eq!(owners(&mut claude), json!({"a": ["claude-code"], "b": ["claude-code"]}));
    assert_contains(&hooks.run("ls"), &format!("Your worktree is {top}."));

    claude.ok("git_worktree", json!({"branch": "main"}));
    hooks.change("Edit", "c", "back\n");
}

#[test]
fn a_sub_agents_calls_follow_its_folder_into_a_worktree() {
    let sandbox = repository();
    sandbox.git(&["worktree", "add", "-q", ".claude/worktrees/own"]);
    let (hooks, mut claude) = (Hooks::claude(&sandbox), connection(&sandbox));
    let who = merged(hooks.sub_agent("helper").who, json!({"cwd": sandbox.path(".claude/worktrees/own")}));
    let helper = Hooks { who, ..hooks };
    let mut write_as = |hooks: &Hooks, id: &str| {
        let arguments = json!({"path": "new", "content": id});
        hooks.before(&json!({"tool_name": "mcp__better-mcp__fs_write", "tool_use_id": id, "tool_input": arguments}));
        claude.call_with_meta(&json!({"claudecode/toolUseId": id}), "fs_write", arguments)
    };
    write_as(&helper, "helper").ok();
    write_as(&hooks, "parent").ok();
    sandbox.git(&["-C", ".claude/worktrees/own", "add", "new"]);
    assert_eq!(sandbox.git(&["-C", ".claude/worktrees/own", "show", ":new"]), "helper");

    sandbox.git(&["worktree", "remove", "--force", ".claude/worktrees/own"]);
    write_as(&helper, "late").err("is gone");
    assert_eq!(sandbox.read("new"), "parent");
}

#[test]
fn a_command_is_guarded_in_whichever_worktree_it_reaches() {
    let sandbox = repository();
    let hooks = Hooks::claude(&sandbox);
    for place in ["../side", "inner"] {
        sandbox.git(&["worktree", "add", "-q", place]);
        hooks.change("Edit", &format!("{place}/b"), "own\n");
        assert_eq!(hooks.before(&bash(&format!("git -C {place} checkout b"))), "");
        edit_by(&mut sandbox.agent("bob"), &format!("{place}/a"), "two", "bob");
        hooks.refused(&bash(&format!("cd {place} && git checkout .")), "`bob`");
        hooks.refused(&on_file("Write", &format!("{place}/a")), "you have not");
    }
}
