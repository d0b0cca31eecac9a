use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;
use crate::support::assert_contains;

#[test]
fn every_spelling_of_a_path_works() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {"allowedPaths": [".", "../home/notes"]}}}));
    for (path, text) in [("a b", "spaced"), ("a%20b", "literal"), ("../home/notes/a.txt", "note"), ("~/x", "tilde")] {
        sandbox.write(path, text);
    }
    link(&sandbox, "../linked", "app");
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.base.join("linked")));
    let base = sandbox.base.display();
    for (path, text) in [
        ("./missing/../a b".into(), "spaced"),
        (format!("{base}/app/a b"), "spaced"),
        (format!("{base}/linked/a b"), "spaced"),
        (format!("file://{base}/app/a%20b"), "spaced"),
        ("a%20b".into(), "literal"),
        ("~/notes/a.txt".into(), "note"),
        ("./~/x".into(), "tilde"),
    ] {
        assert_eq!(content(&mut client, &path), text, "{path}");
        let shown = client.ok("fs_info", at(&path))["path"].clone();
        assert_eq!(content(&mut client, shown.as_str().unwrap()), text, "{shown}");
    }
    client.ok("fs_write", writing("~/notes/new.txt", "new"));
    assert_eq!(sandbox.read("../home/notes/new.txt"), "new");
}

#[test]
fn nothing_outside_is_reached_or_described() {
    let sandbox = Sandbox::with_files(&[("../app-secrets/k", "hidden"), ("inside", "")]);
    link(&sandbox, "out", "../app-secrets");
    link(&sandbox, "dangling", "../app-secrets/new");
    let mut client = sandbox.client();
    for path in ["../app-secrets/k", "../app-secrets/none", "../app-secrets/k/x", "out/k", "out/new/x", "out/../k"] {
        for (tool, arguments) in [
            ("fs_read", at(path)),
            ("fs_info", at(path)),
            ("fs_mkdir", at(path)),
            ("fs_delete", at(path)),
            ("fs_undo", at(path)),
            ("fs_write", writing(path, "x")),
            ("fs_edit", editing(path, "hidden", "x")),
            ("fs_move", json!({"from": path, "to": "here"})),
            ("fs_move", json!({"from": "inside", "to": path, "overwrite": true})),
        ] {
            client.err(tool, arguments, "outside the allowed paths");
        }
    }
    client.err("fs_write", writing("dangling", "x"), "outside the allowed paths");
    client.ok("fs_delete", json!({"path": "out", "recursive": true}));
    assert_eq!(paths_below(&sandbox.path("../app-secrets")), ["k"]);
    assert_eq!(sandbox.read("../app-secrets/k"), "hidden");
}

#[test]
fn random_paths_resolve_as_the_kernel_does_and_stay_inside() {
    let sandbox = Sandbox::new();
    for path in ["f", "d/f", "d/d/f", "../f", "../d/f", "../app2/f"] {
        sandbox.write(path, path);
    }
    for (path, target) in [("up", ".."), ("d/up", ".."), ("l", "d/d"), ("d/l", "../../d"), ("../l", "app/d")] {
        link(&sandbox, path, target);
    }
    link(&sandbox, "d/d/l", &sandbox.root);
    let (mut client, mut random, mut served) = (sandbox.client(), fastrand::Rng::with_seed(2), 0);
    for _ in 0..1500 {
        let names =
            (0..random.usize(..6)).map(|_| random.choice(["..", ".", "d", "d", "l", "up", "app", "app2"]).unwrap());
        let path = names.chain(["f"]).collect::<Vec<_>>().join("/");
        let reply = client.call("fs_read", at(&path));
        match sandbox.path(&path).canonicalize() {
            Ok(real) if real.starts_with(&sandbox.root) => {
                assert_eq!(reply.json()["content"], sandbox.read(real), "{path}");
                served += 1;
            }
            Ok(_) => assert_contains(&reply.text, "outside the allowed paths"),
            Err(_) => assert!(
                reply.is_refused(&["Path not found", "outside the allowed paths"]) || !reply.text.contains("../"),
                "{path}: {reply:?}"
            ),
        }
    }
    assert!(served > 300);
}

#[test]
fn a_folder_swapped_for_a_link_during_calls_leads_nowhere() {
    let sandbox = Sandbox::with_files(&[("d/f", "inside"), ("../outside/f", "hidden")]);
    link(&sandbox, "link", "../outside");
    let (mut client, done) = (sandbox.client(), AtomicBool::new(false));
    let replies: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                for (from, to) in [("d", "parked"), ("link", "d"), ("d", "link"), ("parked", "d")] {
                    // A write may have made `d` anew in between.
                    while std::fs::rename(sandbox.path(from), sandbox.path(to)).is_err() {
                        _ = std::fs::remove_dir_all(sandbox.path(to));
                    }
                }
            }
        });
        let mut call = |round| match round % 10 {
            0 => client.call("fs_write", writing(&format!("d/new{round}"), "x")),
            _ => client.call("fs_read", at("d/f")),
        };
        let replies = (0..1500).map(&mut call).collect();
        done.store(true, Ordering::Relaxed);
        replies
    });
    assert!(replies.iter().all(|reply| !reply.text.contains("hidden")));
    assert_eq!(paths_below(&sandbox.path("../outside")), ["f"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_taken_back_as_it_was_listed() {
    use std::os::unix::ffi::OsStrExt;
    let raw = |name: &'static [u8]| std::path::Path::new(std::ffi::OsStr::from_bytes(name));
    let sandbox = Sandbox::with_files(&[("target", "kept")]);
    sandbox.write(raw(b"d\xE9/caf\xE9.txt"), "old");
    std::os::unix::fs::symlink("target", sandbox.path(raw(b"link\xFF"))).unwrap();
    let mut client = sandbox.client();
    let found = client.ok("fs_find", json!({"pattern": "*.txt"}));
    let listed = found["files"][0].as_str().unwrap();
    assert_eq!(content(&mut client, listed), "old");
    client.ok("fs_write", writing(listed, "new"));
    assert_eq!(sandbox.read(raw(b"d\xE9/caf\xE9.txt")), "new");
    client.ok("fs_delete", at("link\u{FFFD}"));
    assert_eq!((sandbox.path(raw(b"link\xFF")).is_symlink(), sandbox.read("target")), (false, "kept".into()));

    sandbox.write(raw(b"d\xE9/caf\xE8.txt"), "twin");
    for (tool, arguments) in [("fs_read", at(listed)), ("fs_write", writing(listed, "")), ("fs_delete", at(listed))] {
        client.err(tool, arguments, "d%E9/caf%E8.txt");
    }
    assert_eq!(content(&mut client, &format!("file://{}/d%E9/caf%E8.txt", sandbox.root.display())), "twin");
}
