use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::json;

use super::*;
use crate::support::{assert_contains, merged};

#[test]
fn a_write_makes_parents_and_reports_what_it_wrote() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    let written = client.ok("fs_write", writing("a/b/c.txt", "é\n"));
    assert_eq!((&written["path"], &written["bytesWritten"]), (&json!(sandbox.path("a/b/c.txt")), &json!(3)));
    assert_eq!(written["version"], client.ok("fs_read", at("a/b/c.txt"))["version"]);
    assert_eq!(client.ok("fs_write", json!({"path": "a/b/c.txt", "content": "+", "append": true}))["bytesWritten"], 1);
    assert_eq!(sandbox.read("a/b/c.txt"), "é\n+");
    client.err("fs_write", writing("a/b/c.txt/d", ""), "`a/b/c.txt` is not a folder");
    client.err("fs_write", writing("big", &"x".repeat((10 << 20) + 1)), "10 MB");
    client.err("fs_write", merged(writing("new", ""), json!({"dry_run": true})), "dry_run");
    assert_eq!(paths_below(&sandbox.root), ["a", "a/b", "a/b/c.txt"]);
}

#[test]
fn the_mode_the_owner_and_links_survive() {
    let sandbox = Sandbox::with_files(&[("run.sh", "old")]);
    let script = sandbox.path("run.sh");
    // Only root can give it away; anyone else checks that it stays theirs.
    _ = std::os::unix::fs::chown(&script, Some(1234), Some(1234));
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o775)).unwrap();
    std::fs::hard_link(&script, sandbox.path("store")).unwrap();
    link(&sandbox, "alias", "run.sh");
    let identity = || script.metadata().map(|metadata| (metadata.mode(), metadata.uid(), metadata.gid())).unwrap();
    let (before, mut client) = (identity(), sandbox.client());
    client.ok("fs_write", writing("alias", "new"));
    client.ok("fs_edit", editing("alias", "new", "newer"));
    assert_eq!((sandbox.read("run.sh"), sandbox.read("store")), ("newer".into(), "old".into()));
    assert_eq!(identity(), before);
    assert!(sandbox.path("alias").is_symlink());
}

#[test]
fn text_is_written_in_the_files_encoding() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    type Case<'a> = (&'a [u8], Value, Result<&'a [u8], &'a str>);
    let cases: [Case; 9] = [
        (b"\xEF\xBB\xBFold", json!({"content": "é"}), Ok(b"\xEF\xBB\xBF\xC3\xA9")),
        (b"\xEF\xBB\xBFold", json!({"content": "\u{feff}a"}), Ok(b"\xEF\xBB\xBFa")),
        (b"\xFF\xFEo\0", json!({"content": "é"}), Ok(b"\xFF\xFE\xE9\0")),
        (b"\xFF\xFEo\0", json!({"content": "é", "append": true}), Ok(b"\xFF\xFEo\0\xE9\0")),
        (b"\xFF\xFEo\0", json!({"content": "a", "encoding": "utf-8"}), Ok(b"a")),
        (b"old", json!({"content": "a", "encoding": "utf-16be"}), Ok(b"\xFE\xFF\0a")),
        (b"caf\xE9", json!({"content": "thé", "encoding": "latin1"}), Ok(b"th\xE9")),
        (b"caf\xE9", json!({"content": "a→b", "encoding": "latin1"}), Err("no `→`")),
        (b"caf\xE9", json!({"content": "caf\u{FFFD}!"}), Err("U+FFFD")),
    ];
    for (number, (old, arguments, expected)) in cases.into_iter().enumerate() {
        let path = number.to_string();
        sandbox.write(&path, old);
        let reply = client.call("fs_write", merged(at(&path), arguments));
        assert_eq!(std::fs::read(sandbox.path(&path)).unwrap(), expected.unwrap_or(old), "case {number}: {reply:?}");
        assert_contains(&reply.text, expected.err().unwrap_or("changeId"));
    }
}

#[test]
fn a_reader_sees_the_old_file_or_the_new() {
    let versions = ["a", "b"].map(|letter| letter.repeat(300_000));
    let sandbox = Sandbox::with_files(&[("f", &versions[0])]);
    let mut client = sandbox.client();
    std::thread::scope(|scope| {
        let writer =
            scope.spawn(|| (0..30).for_each(|round| _ = client.ok("fs_write", writing("f", &versions[round % 2]))));
        while !writer.is_finished() {
            assert!(versions.contains(&sandbox.read("f")));
        }
    });
}

#[test]
fn a_gated_change_shows_its_diff_and_is_void_once_the_file_changes() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}, "auth": {"mode": "confirm"}}));
    sandbox.write("f", "one\ntwo\n");
    let mut client = sandbox.client();
    for (tool, arguments, preview) in [
        ("fs_write", writing("f", "one\n2\n"), "-two\n+2\n"),
        ("fs_edit", editing("f", "one", "1"), "-one\n+1\n"),
        ("fs_delete", at("f"), "-one\n-two\n"),
        ("fs_move", json!({"from": "f", "to": "g"}), "move f to g"),
        ("fs_mkdir", at("d"), "create d"),
    ] {
        assert_contains(client.ok(tool, arguments)["preview"].as_str().unwrap(), preview);
    }
    assert_eq!(paths_below(&sandbox.root), ["better-mcp.json", "f"]);
    assert!(client.ok("fs_edit", merged(editing("f", "one", "1"), json!({"dryRun": true})))["diff"].is_string());
    assert_eq!(client.ok("fs_undo", json!({}))["changes"], json!([]));
    let blocked = client.ok("fs_edit", editing("f", "one", "1"));
    sandbox.write("f", "one\nthree\n");
    client.err("auth_confirm", json!({"confirmationId": blocked["confirmationId"]}), "changed after the preview");
    assert_eq!(sandbox.read("f"), "one\nthree\n");
}

#[test]
#[cfg(target_os = "linux")]
fn extended_attributes_and_the_acl_survive() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const ACL: &str = "system.posix_acl_access";
    // Version 2, then tag, rights and id of the owner, user 1234, the group, the mask and others.
    let entries = [(1, 6, u32::MAX), (2, 6, 1234), (4, 4, u32::MAX), (0x10, 6, u32::MAX), (0x20, 0, u32::MAX)];
    let words = entries.into_iter().flat_map(|(tag, rights, id)| [tag | rights << 16, id]);
    let acl: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
    let sandbox = Sandbox::with_files(&[("f", "old"), ("shared/private", "old")]);
    let set =
        |path: &str, name: &str, value: &[u8]| setxattr(sandbox.path(path), name, value, XattrFlags::empty()).unwrap();
    let get = |path: &str, name: &str| {
        let mut value = [0; 100];
        getxattr(sandbox.path(path), name, &mut value).ok().map(|length| value[..length].to_vec())
    };
    set("f", "user.origin", b"kept");
    set("f", ACL, &acl);
    set("shared", "system.posix_acl_default", &acl);
    let mut client = sandbox.client();
    client.ok("fs_write", writing("f", "new"));
    let edit = client.ok("fs_edit", editing("f", "new", "newer"));
    client.ok("fs_undo", undoing(&edit));
    assert_eq!([get("f", "user.origin"), get("f", ACL)], [Some(b"kept".to_vec()), Some(acl)]);

    client.ok("fs_write", writing("shared/private", "new"));
    client.ok("fs_write", writing("shared/new", "new"));
    assert_eq!([get("shared/private", ACL).is_some(), get("shared/new", ACL).is_some()], [false, true]);
}
