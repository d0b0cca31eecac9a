//! `fs_replace`.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::support::{assert_contains, merged, rounds};

fn renaming(old: &str, new: &str) -> Value {
    json!({"pattern": old, "replacement": new, "word": true})
}

fn committed(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with_files(files);
    sandbox.commit_all("Start");
    sandbox
}

#[test]
fn a_rename_is_one_change_of_the_files_that_a_search_reads() {
    let sandbox = committed(&[
        (".gitignore", "dist\n"),
        ("a.ts", "parse(parse);\nparser();\n"),
        ("lib/b.ts", "éparse; parse\n"),
        ("c.ts", "reparse\n"),
        ("dist/a.js", "parse"),
        ("d.bin", "parse\0"),
    ]);
    sandbox.write(".env", "NAME=parse\n");
    let mut client = sandbox.client();
    let rehearsed = client.ok("fs_replace", merged(renaming("parse", "read"), json!({"dryRun": true})));
    assert_contains(rehearsed["diff"].as_str().unwrap(), "-parse(parse);\n+read(read);\n");
    assert_eq!((&rehearsed["changeId"], sandbox.git(&["diff"]).as_str()), (&Value::Null, ""));

    let reply = client.call("fs_replace", renaming("parse", "read"));
    assert_contains(&reply.notices, "Secret files were not searched (tools.fs.secrets): .env");
    assert_eq!([&reply.json()["files"], &rehearsed["files"]], [&json!({"a.ts": 2, "lib/b.ts": 1}); 2]);
    let files = ["a.ts", "lib/b.ts", "c.ts", "dist/a.js", "d.bin", ".env"].map(|file| sandbox.read(file));
    assert_eq!(files, ["read(read);\nparser();\n", "éparse; read\n", "reparse\n", "parse", "parse\0", "NAME=parse\n"]);
    assert_eq!(client.ok("fs_undo", undoing(&reply.json()))["restored"], json!(["a.ts", "lib/b.ts"]));
    assert_eq!(sandbox.git(&["diff"]), "");

    for place in [json!({"path": "lib"}), json!({"path": "lib/b.ts"}), json!({"fileGlob": "!a.ts"})] {
        let call = merged(merged(renaming("parse", "read"), json!({"dryRun": true})), place);
        assert_eq!(client.ok("fs_replace", call)["files"], json!({"lib/b.ts": 1}));
    }
    assert_eq!(client.ok("fs_replace", renaming("absent", "x")), json!({"files": {}}));
    assert_eq!(client.ok("fs_replace", renaming("parse", "parse")), json!({"files": {}}));
}

#[test]
fn a_rename_in_one_project_says_how_to_reach_the_others() {
    let top = ("package.json", r#"{"name": "top", "workspaces": ["a", "b"]}"#);
    let sandbox = committed(&[top, ("a/package.json", "{}"), ("b/package.json", "{}"), ("a/f", "old"), ("b/f", "old")]);
    let mut ann = sandbox.agent("ann");
    let reply = ann.call("fs_replace", merged(renaming("old", "new"), json!({"project": "a"})));
    assert_contains(&reply.notices, r#"pass `project: "top"`"#);
    let reply = ann.call("fs_replace", merged(renaming("old", "new"), json!({"project": "top"})));
    assert_eq!((&reply.json()["files"], &*reply.notices), (&json!({"b/f": 1}), ""));
}

#[test]
fn each_file_keeps_its_encoding_and_line_ends() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let sandbox = Sandbox::with_files(&[("crlf", "f(a)\r\nend\r\n"), ("bom", "\u{FEFF}f(a)"), ("lf", "f(a)\nend\n")]);
    sandbox.write("latin", b"f(a)\n\xe9\n");
    sandbox.write("wide", utf16("\u{FEFF}f(é)\r\n"));
    let mut client = sandbox.client();
    client.ok("fs_replace", json!({"pattern": r"^f\((.*)\)$", "replacement": "g($1_x,\n  `${y}`)"}));
    assert_eq!(sandbox.read("crlf"), "g(a_x,\r\n  `${y}`)\r\nend\r\n");
    assert_eq!(sandbox.read("bom"), "\u{FEFF}g(a_x,\n  `${y}`)");
    assert_eq!(std::fs::read(sandbox.path("latin")).unwrap(), b"g(a_x,\n  `${y}`)\n\xe9\n");
    assert_eq!(std::fs::read(sandbox.path("wide")).unwrap(), utf16("\u{FEFF}g(é_x,\r\n  `${y}`)\r\n"));
    let removal = json!({"pattern": "end\n", "replacement": "", "multiline": true, "literal": true});
    assert_eq!(client.ok("fs_replace", removal)["files"], json!({"crlf": 1, "lf": 1}));
    client.err("fs_replace", renaming("g", "é"), "because of `latin`");
    sandbox.write("shift-jis", b"\x95\x5c");
    client.err("fs_replace", json!({"pattern": "\\", "literal": true, "replacement": "/"}), "inside a character");
}

#[test]
fn one_file_in_the_way_leaves_all_as_they_are() {
    let sandbox = committed(&[("a", "old\n"), ("b", "old\n"), ("z/better-mcp.json", r#"{"name": "old"}"#)]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    assert_contains(&ann.err("fs_replace", renaming("old", "new"), "protected"), "`fileGlob`");
    let call = merged(renaming("old", "new"), json!({"fileGlob": "!*.json"}));
    bob.ok("workspace_lease", json!({"paths": ["b"]}));
    ann.err("fs_replace", call.clone(), "bob");
    ann.err("fs_replace", renaming("(old", "new"), "not a valid regex");
    ann.err("fs_replace", renaming("(old)", "$2"), "group 2");
    ann.err("fs_replace", json!({"pattern": "", "replacement": "x"}), "empty");
    ann.err("fs_replace", merged(call.clone(), json!({"path": ".."})), "Access denied");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(bob.ok("fs_replace", call)["files"], json!({"a": 1, "b": 1}));
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_are() {
    let files = [("a", "old\n"), ("m", &format!("old\n{}", "-\n".repeat(2 << 20))), ("z", "old\n")];
    let sandbox = committed(&files);
    let mut client = Client::start(&mut sandbox.command_after("trap '' XFSZ; ulimit -f 2048", &["run"]));
    client.err("fs_replace", renaming("old", "new"), "Cannot write file `m`: File too large");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    assert_eq!(paths_below(&sandbox.root), ["a", "m", "z"]);
    assert_eq!(client.ok("fs_undo", json!({}))["changes"], json!([]));
}

#[test]
fn a_kill_during_it_changes_all_files_or_none_and_it_can_be_undone() {
    let names = Vec::from_iter((100..160).map(|number| format!("f{number}")));
    let sandbox = committed(&Vec::from_iter(names.iter().map(|name| (name.as_str(), "old\n"))));
    let start = || Client::start(sandbox.command(&["run"]).env("BETTER_MCP_AGENT", "ann"));
    let mut random = fastrand::Rng::with_seed(19);
    for _ in 0..rounds(6) {
        let mut client = start();
        client.send("fs_replace", renaming("old", "new"));
        let has_begun = || paths_below(&sandbox.root) != names || sandbox.read("f100") != "old\n";
        crate::support::eventually("it writes", has_begun);
        std::thread::sleep(Duration::from_micros(random.u64(..5000)));
        client.process.kill().unwrap();
        drop(client);

        let mut client = start();
        assert_eq!(paths_below(&sandbox.root), names);
        assert!(names.iter().all(|name| sandbox.read(name) == sandbox.read("f100")));
        if sandbox.read("f100") == "new\n" {
            client.ok("fs_undo", at("f100"));
        }
        assert_eq!(sandbox.git(&["status", "--short"]), "");
    }
}

/// Has strace kill a server of Ann's as it is about to put the last of three files in place.
#[cfg(target_os = "linux")]
fn kill_between_renames(sandbox: &Sandbox) {
    let mut strace = sandbox.program("strace");
    strace.args(["-fo", "/dev/null", "-e", "inject=/^renameat:signal=KILL", "-P"]).arg(sandbox.path("last"));
    let mut client = Client::start(strace.args([crate::support::BINARY, "run"]).env("BETTER_MCP_AGENT", "ann"));
    client.send("fs_replace", renaming("old", "new"));
    client.process.wait().unwrap();
    assert_eq!(THREE.map(|path| sandbox.read(path)), ["new\n", "new\n", "old\n"]);
}

#[cfg(target_os = "linux")]
const THREE: [&str; 3] = ["a", "b", "last/c"];

#[cfg(target_os = "linux")]
#[test]
fn the_renames_that_a_kill_has_left_are_made_by_a_new_server_or_a_running_one() {
    for is_running in [false, true] {
        let sandbox = committed(&THREE.map(|path| (path, "old\n")));
        let running = is_running.then(|| sandbox.client());
        kill_between_renames(&sandbox);
        let mut next = running.unwrap_or_else(|| sandbox.client());
        assert_eq!(next.ok("git_status", json!({}))["owners"]["last/c"], json!(["ann"]));
        assert_eq!(THREE.map(|path| sandbox.read(path)), ["new\n"; 3]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_renames_that_a_kill_has_left_are_dropped_once_a_person_has_taken_the_others_back() {
    let sandbox = committed(&THREE.map(|path| (path, "old\n")));
    kill_between_renames(&sandbox);
    sandbox.git(&["checkout", "."]);
    sandbox.client().ok("git_status", json!({}));
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn it_follows_the_writes_that_were_sent_before_it() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.client();
    (0..10).for_each(|number| _ = client.send("fs_write", writing(&format!("f{number}"), "old")));
    assert_eq!(client.ok("fs_replace", renaming("old", "new"))["files"].as_object().unwrap().len(), 10);
}

#[test]
fn a_colleagues_new_lines_are_renamed_stay_theirs_and_both_are_told() {
    let start = "def parse(text):\n    return text\n\n\ndef main():\n    parse('a')\n";
    let sandbox = committed(&[("app.py", start)]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    bob.ok("fs_edit", editing("app.py", "    parse('a')\n", "    parse('a')\n    print(parse('from bob'))\n"));
    bob.ok("fs_write", writing("test_app.py", "assert parse('b') == 'b'\n"));
    sandbox.write("notes.md", "Call parse with the text.\n");

    let reply = ann.call("fs_replace", renaming("parse", "load"));
    assert_contains(&reply.notices, "lines of agent `bob` and someone outside in app.py, notes.md, test_app.py");
    let told = bob.call("git_status", json!({}));
    assert_contains(&told.notices, "in app.py, test_app.py were changed by an fs_replace of agent `ann`");
    assert_eq!(told.json()["owners"], json!({"app.py": ["ann", "bob"], "test_app.py": ["bob"]}));

    ann.ok("git_commit", json!({"message": "Rename"}));
    assert_eq!(sandbox.git(&["show", "HEAD:app.py"]).trim(), start.replace("parse", "load").trim());
    bob.ok("git_commit", json!({"message": "Use it"}));
    assert_eq!(sandbox.git(&["status", "--short"]).trim(), "?? notes.md");
}

/// Short lines, of which a rename leaves little, and which it makes equal to their neighbours.
#[test]
fn no_rename_moves_an_added_line_to_another_owner() {
    let mut random = fastrand::Rng::with_seed(19);
    let sandbox = committed(&[("start", "")]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    for round in 0..rounds(10) {
        let mut pick =
            |lines: [&'static str; 3], count| Vec::from_iter((0..count).map(|_| random.choice(lines).unwrap()));
        let (old, added) =
            (pick(["parse(1)\n", "load(1)\n", "other = 2\n"], 6), pick(["parse(3)\n", "load(3)\n", "parse()\n"], 3));
        let (file, new_file, at) = (format!("f{round}.py"), format!("g{round}.py"), random.usize(..=old.len()));
        let old_text = format!("def parse(): pass\n{}", old.concat());
        let with_added = format!("def parse(): pass\n{}{}{}", old[..at].concat(), added.concat(), old[at..].concat());
        ann.ok("fs_write", writing(&file, &old_text));
        ann.ok("git_commit", json!({"message": "Add"}));
        content(&mut bob, &file);
        bob.ok("fs_write", writing(&file, &with_added));
        bob.ok("fs_write", writing(&new_file, &added.concat()));

        ann.ok("fs_replace", renaming("parse", "load"));
        ann.ok("git_commit", json!({"message": "Rename"}));
        let in_head = sandbox.git(&["show", &format!("HEAD:{file}")]);
        assert_eq!(in_head.trim(), old_text.replace("parse", "load").trim(), "{with_added}");
        assert_eq!(sandbox.git(&["ls-files", &new_file]), "");
        bob.ok("git_commit", json!({"message": "Use"}));
        assert_eq!(sandbox.git(&["status", "--short"]), "", "{with_added}");
    }
}

#[test]
fn a_committed_line_that_a_colleague_has_changed_becomes_that_of_both() {
    let sandbox = committed(&[("a.py", "def parse(text):\n    pass\n"), ("b.py", "value = parse('some text', 1)\n")]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    bob.ok("fs_edit", editing("b.py", "1", "2"));
    ann.ok("fs_replace", renaming("parse", "load"));
    // Without that line, the commit would call a function that it has renamed.
    ann.err("git_commit", json!({"message": "Rename"}), "bob");
}

#[test]
fn wiping_a_colleagues_lines_is_told_and_can_be_taken_back() {
    let sandbox = committed(&[("a", "keep\n")]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    bob.ok("fs_edit", editing("a", "keep\n", "keep\nlog(work)\n"));
    let change = ann.ok("fs_replace", json!({"pattern": "^log.*\n", "replacement": "", "multiline": true}));
    assert_contains(
        &bob.call("fs_info", at("a")).notices,
        &format!(r#"fs_undo {{"changeId": {}}}"#, change["changeId"]),
    );
    bob.ok("fs_undo", undoing(&change));
    assert_eq!(sandbox.read("a"), "keep\nlog(work)\n");
    assert_eq!(bob.ok("git_status", json!({}))["owners"], json!({"a": ["bob"]}));
}

#[test]
fn a_secret_is_neither_matched_nor_lost() {
    let source = "key = 'zq81kd02mvn37xla'\nname = 1\n";
    let sandbox = Sandbox::with_files(&[(".env", "API_TOKEN=zq81kd02mvn37xla\n"), ("a.py", source)]);
    let mut client = sandbox.client();
    assert_eq!(client.ok("fs_replace", json!({"pattern": "zq8(.*)", "replacement": "$1"})), json!({"files": {}}));
    client.err("fs_replace", json!({"pattern": "key", "replacement": "***"}), "holds a secret");
    client.ok("fs_replace", renaming("name|key", "title"));
    assert_eq!(sandbox.read("a.py"), "title = 'zq81kd02mvn37xla'\ntitle = 1\n");
}

#[test]
fn an_approval_is_for_the_files_that_were_shown() {
    let sandbox = Sandbox::with_config(json!({"auth": {"mode": "confirm"}, "tools": {"fs": {}}}));
    sandbox.write("a", "old\n");
    let mut client = sandbox.client();
    assert_eq!(client.ok("fs_replace", renaming("absent", "new")), json!({"files": {}}));
    let confirming = |blocked: Value| json!({"confirmationId": blocked["confirmationId"]});
    let blocked = client.ok("fs_replace", renaming("old", "new"));
    assert_contains(blocked["preview"].as_str().unwrap(), "-old\n+new\n");
    sandbox.write("b", "old\n");
    client.err("auth_confirm", confirming(blocked), "void");
    let blocked = client.ok("fs_replace", renaming("old", "new"));
    assert_eq!(client.ok("auth_confirm", confirming(blocked))["result"]["files"], json!({"a": 1, "b": 1}));
}

#[test]
fn too_many_files_are_refused_and_a_long_list_is_cut() {
    let sandbox = Sandbox::new();
    (0..=5000).for_each(|number| sandbox.write(format!("d{}/file-{number}", number % 5), "old"));
    let mut client = sandbox.client();
    client.err("fs_replace", renaming("old", "new"), "more than 5000 files");
    let reply = client.call("fs_replace", merged(renaming("old", "new"), json!({"path": "d1", "dryRun": true})));
    assert_contains(&reply.notices, "1000 matches in 1000 files");
    assert_eq!(reply.json()["truncated"], true);
}
