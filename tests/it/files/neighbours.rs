//! Workspaces that lie inside one another.

use serde_json::json;

use super::*;

/// An agent of the workspace at a folder, whose server ends with it.
struct Inner<'a> {
    client: Client,
    sandbox: &'a Sandbox,
}

impl<'a> Inner<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let mut command = sandbox.command(&["run", "--workspace"]);
        Self {
            client: Client::start(command.current_dir(sandbox.path("inner")).env("BETTER_MCP_AGENT", "ivy")),
            sandbox,
        }
    }
}

impl Drop for Inner<'_> {
    fn drop(&mut self) {
        _ = self.sandbox.command(&["stop"]).current_dir(self.sandbox.path("inner")).output();
    }
}

fn with_worktree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit_all("Start");
    sandbox.git(&["worktree", "add", "-q", "inner"]);
    sandbox
}

fn with_nested_repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.commit_all("Start");
    sandbox.git(&["init", "-q", "inner"]);
    sandbox
}

fn with_plain_folder() -> Sandbox {
    Sandbox::with_files(&[("inner/any", "")])
}

/// `other` can destroy none of the work of `owner`. Each has its own way to the same folder.
fn check_respected((owner, from_owner, name): (&mut Client, &str, &str), (other, from_other): (&mut Client, &str)) {
    let [written, leased] = ["written", "leased"].map(|file| format!("{name}-{file}.txt"));
    owner.ok("fs_write", writing(&format!("{from_owner}{written}"), "work"));
    owner.ok("workspace_lease", json!({"paths": [format!("{from_owner}{leased}")]}));
    let [written, leased] = [written, leased].map(|file| format!("{from_other}{file}"));
    for (tool, arguments) in [
        ("fs_write", writing(&written, "")),
        ("fs_delete", at(&written)),
        ("fs_write", writing(&leased, "")),
        ("workspace_lease", json!({"paths": [leased]})),
    ] {
        other.err(tool, arguments, &format!("`{name}`"));
    }
    assert_eq!(content(other, &written), "work");
    other.ok("fs_write", writing(&written, ""));
    owner.ok("workspace_lease", json!({"release": true}));
    other.ok("fs_write", writing(&leased, ""));
}

#[test]
fn each_respects_the_leases_and_unread_work_of_the_other() {
    for sandbox in [with_worktree(), with_nested_repository(), with_plain_folder()] {
        let (mut outer, mut inner) = (sandbox.agent("otto"), Inner::start(&sandbox));
        check_respected((&mut inner.client, "", "ivy"), (&mut outer, "inner/"));
        check_respected((&mut outer, "inner/", "otto"), (&mut inner.client, ""));
    }
}

#[test]
fn outside_git_a_private_server_in_a_subfolder_respects_them_too() {
    let sandbox = with_plain_folder();
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_write", writing("inner/new", "work"));
    ann.ok("workspace_lease", json!({"paths": ["**/*.md"]}));
    let mut private = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("inner")));
    for path in ["new", "a.md"] {
        private.err("fs_write", writing(path, ""), "`ann`");
    }
}

#[test]
fn a_lease_that_starts_above_a_worktree_leaves_its_agents_free() {
    let sandbox = with_worktree();
    let (mut outer, mut inner) = (sandbox.agent("otto"), Inner::start(&sandbox));
    outer.ok("workspace_lease", json!({"paths": ["**/*.md"]}));
    inner.client.ok("fs_write", writing("a.md", ""));
}

#[test]
fn a_lease_in_the_inner_workspace_outranks_a_later_glob_around_it() {
    let sandbox = with_nested_repository();
    let (mut outer, mut inner) = (sandbox.agent("ann"), Inner::start(&sandbox));
    inner.client.ok("workspace_lease", json!({"paths": ["a.ts"]}));
    outer.ok("workspace_lease", json!({"paths": ["**/*.ts"]}));
    inner.client.ok("fs_write", writing("a.ts", ""));
    inner.client.err("fs_write", writing("b.ts", ""), "`ann`");
    outer.err("fs_edit", editing("inner/a.ts", "a", "b"), "`ivy`");
}
