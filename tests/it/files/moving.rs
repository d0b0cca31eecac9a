use serde_json::json;

use super::*;

#[test]
fn a_move_makes_parents_and_overwrites_only_when_told() {
    let sandbox = Sandbox::with_files(&[("a", "A"), ("b", "B"), ("d/e/f", "F")]);
    link(&sandbox, "alias", "b");
    let mut client = sandbox.client();
    for (from, to, cause) in [
        ("a", "b", "`overwrite`"),
        ("a", "d", "folder"),
        ("d", "d/e/x", "inside it"),
        ("a", "a", "same"),
        ("x", "y", "not found"),
    ] {
        client.err("fs_move", json!({"from": from, "to": to}), cause);
    }
    let moved = client.ok("fs_move", json!({"from": "a", "to": "b", "overwrite": true}));
    assert_eq!((&moved["from"], &moved["to"]), (&json!("a"), &json!("b")));
    client.ok("fs_move", json!({"from": "d", "to": "x/y"}));
    client.ok("fs_move", json!({"from": "alias", "to": "link"}));
    assert_eq!(paths_below(&sandbox.root), ["b", "link", "x", "x/y", "x/y/e", "x/y/e/f"]);
    assert!(sandbox.path("link").is_symlink() && sandbox.read("link") == "A");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_moves_to_another_mount_and_back() {
    let other = tempfile::tempdir_in("/dev/shm").unwrap();
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"allowedPaths": [".", other.path()]}}}));
    sandbox.write("d/e/f", "F");
    link(&sandbox, "d/alias", "e/f");
    let mut client = sandbox.client();
    let moved = client.ok("fs_move", json!({"from": "d", "to": other.path().join("d")}));
    assert_eq!((sandbox.read(other.path().join("d/alias")), sandbox.path("d").exists()), ("F".into(), false));
    client.ok("fs_undo", undoing(&moved));
    assert_eq!((sandbox.read("d/alias"), paths_below(other.path())), ("F".into(), vec![]));
}

#[test]
fn a_delete_needs_recursive_for_a_folder_and_permanent_for_what_is_too_large() {
    let sandbox = Sandbox::with_files(&[("d/f", ""), ("target", "kept")]);
    link(&sandbox, "alias", "target");
    std::fs::File::create(sandbox.path("d/huge")).unwrap().set_len(2 << 30).unwrap();
    let mut client = sandbox.client();
    client.err("fs_delete", at("d"), "`recursive`");
    client.err("fs_delete", json!({"path": "d", "recursive": true}), "`permanent`");
    let erased = client.ok("fs_delete", json!({"path": "d", "recursive": true, "permanent": true}));
    client.err("fs_undo", undoing(&erased), "permanent");
    assert_eq!(client.ok("fs_mkdir", at("e"))["path"], "e");
    assert_eq!(client.ok("fs_mkdir", at("e")), json!({"path": "e"}));
    client.err("fs_mkdir", at("target"), "is not a folder");
    client.ok("fs_delete", at("e"));
    client.ok("fs_delete", at("alias"));
    assert_eq!(paths_below(&sandbox.root), ["target"]);
}

#[test]
fn a_file_is_not_moved_onto_its_own_url() {
    let sandbox = Sandbox::new();
    sandbox.write("a b", "text");
    let url = format!("file://{}", sandbox.path("a%20b").display());
    sandbox.client().err("fs_move", json!({"from": "a b", "to": url}), "the same path");
    assert!(!sandbox.path("a%20b").exists());
}
