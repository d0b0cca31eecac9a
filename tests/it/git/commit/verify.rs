//! `verify` runs a command on exactly the commit.

use super::*;

fn tested_by(script: &str, auth: Value) -> (Sandbox, [Client; 2]) {
    let shell = json!({"commands": {"test": "sh test.sh", "wipe": {"run": "true", "confirm": true}}});
    let sandbox = Sandbox::with_config(json!({"auth": auth, "tools": {"fs": {}, "git": {}, "shell": shell}}));
    sandbox.write_all(&[("lib.sh", "old() { :; }\n"), ("main.sh", ". ./lib.sh\nold\n"), ("test.sh", script)]);
    sandbox.commit_all("First");
    let agents = ["ann", "bob"].map(|name| sandbox.agent(name));
    (sandbox, agents)
}

fn verified() -> Value {
    json!({"message": "Work", "verify": "test"})
}

#[test]
fn a_commit_that_needs_anothers_uncommitted_function_fails() {
    let (sandbox, [mut ann, mut bob]) = tested_by("sh -e main.sh", json!({}));
    append(&mut bob, "lib.sh", "helper() { :; }");
    append(&mut ann, "main.sh", "helper");
    assert_eq!(ann.ok("shell_run", json!({"command": "test"}))["exitCode"], 0);
    assert_contains(&ann.err("git_commit", verified(), "`verify` failed"), "helper");
    assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
    ann.err("git_commit", json!({"message": "Work", "verify": "tset"}), "`test`");
    bob.ok("git_commit", verified());
    ann.ok("git_commit", verified());
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn it_runs_again_on_what_has_landed_meanwhile() {
    let (sandbox, [mut ann, mut bob]) = tested_by(&format!("{WAITS}; sh -e main.sh"), json!({}));
    append(&mut ann, "main.sh", "old with arguments");
    bob.ok("fs_edit", editing("lib.sh", "old", "new"));
    bob.ok("fs_edit", editing("main.sh", "lib.sh\nold", "lib.sh\nnew"));
    let committing = ann.send("git_commit", verified());
    eventually("the test waits", || sandbox.path("../home/waiting").exists());
    bob.ok("git_commit", verified());
    sandbox.write("../home/go", "");
    ann.receive(committing).err("`verify` failed");
}

#[test]
fn it_is_no_way_round_an_approval() {
    let (_sandbox, [mut ann, _bob]) = tested_by("true", json!({"mode": "confirm", "gate": ["shell"]}));
    append(&mut ann, "main.sh", "old");
    ann.err("git_commit", json!({"message": "Work", "verify": "wipe"}), "approval");
}
