use serde_json::{Value, json};

use super::{all_pages, enlarge, files_with, wait_for_index};
use crate::support::{Sandbox, assert_contains};

#[test]
fn each_option_shapes_the_result() {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", "out/\n"),
        ("a.rs", "one\r\nfn main(x)\r\nthree\r\nFN two\r\n"),
        ("out/gen.rs", "fn generated\n"),
        ("src/b.ts", "fn b\nfn c\n--force\n"),
        ("src/data.bin", "fn binary\0"),
    ]);
    std::os::unix::fs::symlink("a.rs", sandbox.path("link.rs")).unwrap();
    let mut client = sandbox.client();
    let hit = |file, line, content| json!({"file": file, "line": line, "content": content});
    let (a, b, c) = (hit("a.rs", 2, "fn main(x)"), hit("src/b.ts", 1, "fn b"), hit("src/b.ts", 2, "fn c"));
    let cases = [
        (json!({"pattern": "fn"}), json!({"matches": [a, b, c]})),
        (
            json!({"pattern": "fn", "limit": 1, "offset": 1}),
            json!({"matches": [b], "truncated": true, "nextOffset": 2}),
        ),
        (json!({"pattern": "fn", "offset": 2}), json!({"matches": [c]})),
        (json!({"pattern": "fn", "offset": u64::MAX}), json!({"matches": []})),
        (json!({"pattern": "--force"}), json!({"matches": [hit("src/b.ts", 3, "--force")]})),
        (json!({"pattern": "main(", "literal": true}), json!({"matches": [a]})),
        (json!({"pattern": r"b\nfn", "multiline": true}), json!({"matches": [hit("src/b.ts", 1, "fn b\nfn c")]})),
        (json!({"pattern": "fn", "path": "src"}), json!({"matches": [b, c]})),
        (json!({"pattern": "fn", "path": "a.rs"}), json!({"matches": [a]})),
        (json!({"pattern": "fn", "fileGlob": "*.{ts,js}"}), json!({"matches": [b, c]})),
        (json!({"pattern": "fn", "fileGlob": "src/**", "path": "src"}), json!({"matches": [b, c]})),
        (json!({"pattern": "fn", "fileGlob": "!src/"}), json!({"matches": [a]})),
        (
            json!({"pattern": "fn", "output": "count", "ignoreCase": true}),
            json!({"counts": {"a.rs": 2, "src/b.ts": 2}}),
        ),
        (json!({"pattern": "fn", "output": "files", "offset": 1}), json!({"files": ["src/b.ts"]})),
        (json!({"pattern": "fn", "output": "files", "path": "out"}), json!({"files": ["out/gen.rs"]})),
        (json!({"pattern": "generated", "output": "files", "includeIgnored": true}), json!({"files": ["out/gen.rs"]})),
    ];
    for (arguments, expected) in cases {
        assert_eq!(client.ok("fs_search", arguments.clone()), expected, "{arguments}");
    }
    assert_contains(
        &client.call("fs_search", json!({"pattern": "fn", "fileGlob": "*.ts,*.rs"})).notices,
        "matches no file",
    );
    assert_eq!(client.call("fs_search", json!({"pattern": "absent", "fileGlob": "*.ts"})).notices, "");
    assert_contains(&client.call("fs_find", json!({"pattern": "../app/*.rs"})).notices, "`path`");
    assert_contains(&client.call("fs_search", json!({"pattern": "fn", "path": "src/data.bin"})).notices, "Binary");
}

#[test]
fn context_is_whole_on_every_page() {
    let lines = ["a", "hit 1", "hit 2", "b", "c", "d", "e", "f", "hit 3", "g", "hit 4"];
    let sandbox = Sandbox::with_files(&[("a.txt", &lines.join("\n"))]);
    let expected = [1usize, 2, 8, 10].map(|at| {
        let (before, after) = (&lines[at.saturating_sub(2)..at], &lines[at + 1..lines.len().min(at + 3)]);
        json!({"file": "a.txt", "line": at + 1, "content": lines[at], "before": before, "after": after})
    });
    let mut client = sandbox.client();
    for limit in [1, 3, 50] {
        let arguments = json!({"pattern": "hit", "context": 2, "limit": limit});
        assert_eq!(all_pages(&mut client, "fs_search", arguments, "matches"), expected);
    }
}

#[test]
fn long_line_is_a_window_around_the_match() {
    let sandbox = Sandbox::with_files(&[("min.js", &format!("{0}needle{0}\n", "é".repeat(2500)))]);
    let hit = sandbox.client().ok("fs_search", json!({"pattern": "needle"}))["matches"][0].take();
    assert_eq!(hit["content"], format!("…{}needle{}…", "é".repeat(60), "é".repeat(334)));
    assert_eq!((&hit["truncated"], &hit["column"]), (&json!(true), &json!(2501)));
}

#[test]
fn bad_arguments_say_what_to_do() {
    let sandbox = Sandbox::with_files(&[("src/a.rs", "")]);
    let mut client = sandbox.client();
    for (arguments, advice) in [
        (json!({"pattern": "main("}), "literal"),
        (json!({"pattern": "a)|(b"}), "literal"),
        (json!({"pattern": r"a\nb"}), "multiline"),
        (json!({"pattern": "x".repeat(501)}), "500"),
        (json!({"pattern": "((a{1000}){1000}){1000}"}), "size limit"),
        (json!({"pattern": "a", "fileGlob": "[a"}), "not a valid glob"),
        (json!({"pattern": "a", "path": "srcc"}), "`src`"),
        (json!({"pattern": "a", "path": "../home"}), "Access denied"),
    ] {
        client.err("fs_search", arguments, advice);
    }
}

#[test]
fn pages_that_the_budget_cuts_lose_nothing() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}}, "limits": {"replyChars": 2000}}));
    sandbox.write("a.txt", format!("needle {}\n", "\"".repeat(80)).repeat(100));
    let hits = all_pages(&mut sandbox.client(), "fs_search", json!({"pattern": "needle"}), "matches");
    assert_eq!(
        hits.iter().map(|hit| hit["line"].clone()).collect::<Vec<_>>(),
        (1..=100).map(Value::from).collect::<Vec<_>>()
    );
}

#[test]
fn secrets_are_named_but_never_searched() {
    let sandbox = Sandbox::with_files(&[("certs/test.pem", "hunter2\n")]);
    enlarge(&sandbox);
    sandbox.commit_all("first");
    sandbox.write("api/.env", "PASSWORD=hunter2\n");
    sandbox.write("../outside/note.txt", "hunter2\n");
    std::os::unix::fs::symlink("api/.env", sandbox.path("alias.txt")).unwrap();
    std::os::unix::fs::symlink("../outside", sandbox.path("outside")).unwrap();
    let mut client = sandbox.client();
    wait_for_index(&mut client);
    for (arguments, files) in [
        (json!({"pattern": "hunter2"}), json!(["certs/test.pem"])),
        (json!({"pattern": "hunter2", "includeIgnored": true}), json!(["certs/test.pem"])),
        (json!({"pattern": "a wrong guess"}), json!([])),
        (json!({"pattern": "hunter2", "path": "api/.env"}), json!([])),
        (json!({"pattern": "hunter2", "path": "alias.txt"}), json!([])),
    ] {
        let mut arguments = arguments;
        arguments["output"] = "files".into();
        let reply = client.call("fs_search", arguments);
        assert_eq!(reply.json()["files"], files);
        assert_contains(&reply.notices, "api/.env");
    }
    sandbox.write("bulk/3/new.key", "hunter2\n");
    sandbox.git(&["rm", "-q", "--cached", "certs/test.pem"]);
    sandbox.git(&["commit", "-qm", "untrack"]);
    assert_eq!(files_with(&mut client, "hunter2"), [""; 0]);
}

#[test]
fn sub_project_searches_itself_and_points_to_the_workspace() {
    let sandbox = Sandbox::with_files(&[
        ("package.json", r#"{"name": "mono", "workspaces": ["api", "api-web"]}"#),
        ("api/package.json", r#"{"name": "api"}"#),
        ("api/a.js", "shared_word\n"),
        ("api-web/package.json", r#"{"name": "web"}"#),
        ("api-web/b.js", "shared_word web_only\n"),
    ]);
    enlarge(&sandbox);
    let mut client = sandbox.agent("a");
    wait_for_index(&mut client);
    let mut search = |pattern, path| {
        client.call("fs_search", json!({"pattern": pattern, "project": "api", "path": path, "output": "files"}))
    };
    assert_eq!(search("shared_word", ".").json()["files"], json!(["a.js"]));
    assert_contains(&search("web_only", ".").notices, "whole workspace");
    assert_eq!(search("shared_word", "..").json()["files"], json!(["a.js", "../api-web/b.js"]));
    assert_contains(&client.call("fs_find", json!({"pattern": "b.js", "project": "api"})).notices, "whole workspace");
}
