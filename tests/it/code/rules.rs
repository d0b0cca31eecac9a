//! Secrets, confinement, ignore rules and worktrees hold as for a search.

use super::*;

const DEFINING: &str = "def target(): pass\n";

#[test]
fn a_secret_file_is_never_parsed_and_a_secret_value_never_shown() {
    let token = "sk-live-4eC39HqLyjWDarjtT1zdp7dc";
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"secrets": ["private.py", ".env"]}}}));
    // The second signature is cut in the middle of the value.
    let code = format!("KEY = \"{token}\"\nCUT = \"{}{token}\"\n", "-".repeat(170));
    sandbox.write_all(&[("private.py", DEFINING), (".env", &format!("API_TOKEN={token}\n")), ("a.py", &code)]);
    let mut client = sandbox.client();
    let reply = client.call("code_find", json!({"name": "target"}));
    assert_eq!(reply.json()["symbols"], json!([]));
    assert_contains(&reply.notices, "Secret files were not searched (tools.fs.secrets): private.py");
    client.err("code_outline", json!({"path": "private.py"}), "secret");
    client.err("fs_read", json!({"path": "private.py", "symbol": "target"}), "secret");
    for reply in [
        client.ok("code_outline", json!({"path": "."})),
        client.ok("fs_read", json!({"path": "a.py", "symbol": "KEY"})),
    ] {
        assert_contains(&reply.to_string(), "***");
        assert!(!reply.to_string().contains(&token[..12]), "{reply}");
    }
}

#[test]
fn what_is_ignored_or_outside_is_left_out() {
    let sandbox = Sandbox::with_files(&[(".gitignore", "dist\n"), ("dist/a.py", DEFINING), ("a.py", DEFINING)]);
    let outside = sandbox.base.join("outside.py");
    std::fs::write(&outside, DEFINING).unwrap();
    std::os::unix::fs::symlink(&outside, sandbox.path("link.py")).unwrap();
    let mut client = sandbox.client();
    assert_eq!(definitions(&mut client, "target"), json!([["a.py", 1, "target"]]));
    let named = client.ok("code_find", json!({"name": "target", "path": "dist"}));
    assert_eq!(each(&named["symbols"], "file"), json!(["dist/a.py"]));
    for path in [json!("link.py"), json!(outside)] {
        client.err("code_outline", json!({"path": path}), "denied");
        client.err("fs_read", json!({"path": path, "symbol": "target"}), "denied");
    }
}

#[test]
fn each_worktree_has_its_own_answer() {
    let sandbox = Sandbox::with_files(&[("a.py", DEFINING)]);
    sandbox.commit_all("Start");
    let [mut staying, mut moving] = ["staying", "moving"].map(|name| sandbox.agent(name));
    moving.ok("git_worktree", json!({"branch": "other"}));
    moving.ok("fs_edit", json!({"path": "a.py", "edits": [{"oldText": "def", "newText": "\ndef"}]}));
    assert_eq!(definitions(&mut staying, "target"), json!([["a.py", 1, "target"]]));
    assert_eq!(definitions(&mut moving, "target"), json!([["a.py", 2, "target"]]));
    assert_eq!(moving.ok("fs_read", json!({"path": "a.py", "symbol": "target"}))["line"], 2);
}
