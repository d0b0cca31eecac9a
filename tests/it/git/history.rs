use serde_json::{Value, json};

use super::{repository, sh};
use crate::support::{Client, Sandbox, assert_contains};

/// Branches and merges, with equal and backward dates, several zones, and odd names and messages.
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    sh(
        &sandbox,
        r#"git init -q
        as() { export GIT_AUTHOR_NAME="$1" GIT_AUTHOR_DATE="$2" GIT_COMMITTER_DATE="$2"; }
        change() { echo "$2" >> $1; git add .; git commit -q --cleanup=verbatim -m "$2"; }
        as Ann '2020-01-01T10:00:00-0430'; change a 'Start'; change a 'Two lines  
  of subject

And a body.'
        git checkout -qb side; as 'Zoë Jr.' '2020-03-01T00:00:00+0545'; change b 'Fix side'; change b 'More side'
        git checkout -q main; change a 'Fix main'; as Ann '2019-06-01T00:00:00+0000'; change c 'Backdated'
        as Ann '2021-01-01T00:00:01+0000'; git merge -q --no-edit side; git tag -am Tag v1"#,
    );
    sandbox
}

#[track_caller]
fn check_log(sandbox: &Sandbox, client: &mut Client, arguments: Value, options: &[&str]) {
    let output = sandbox.git(&[&["log", "--format=%H%x00%s%x00%aN%x00%ai"], options].concat());
    let entry = |line: &str| {
        let fields: Vec<_> = line.split('\0').collect();
        json!({"hash": fields[0], "message": fields[1], "author": fields[2], "date": fields[3]})
    };
    assert_ne!(output, "", "{options:?}");
    assert_eq!(client.ok("git_log", arguments), output.lines().map(entry).collect::<Value>(), "{options:?}");
}

#[test]
fn log_equals_gits() {
    let sandbox = history();
    let mut client = sandbox.client();
    for (arguments, options) in [
        (json!({}), &[][..]),
        (json!({"limit": 2, "offset": 3}), &["-2", "--skip=3"]),
        (json!({"ref": "side"}), &["side"]),
        (json!({"ref": "v1~1"}), &["v1~1"]),
        (json!({"ref": ":/Fix main"}), &[":/Fix main"]),
        (json!({"ref": "side..main"}), &["side..main"]),
        (json!({"ref": "side...main~"}), &["side...main~"]),
        (json!({"path": "b"}), &["--", "b"]),
        (json!({"author": "Zoë", "grep": "^Fix"}), &["--author=Zoë", "--grep=^Fix"]),
        (json!({"since": "2021-01-01"}), &["-1"]),
        (json!({"since": "100 weeks ago", "ref": "recent"}), &["-1", "recent"]),
    ] {
        sh(
            &sandbox,
            "git rev-parse -q --verify recent || git branch recent $(git commit-tree -p HEAD -m Now HEAD^{tree})",
        );
        check_log(&sandbox, &mut client, arguments, options);
    }
    for change in [
        "git -c i18n.commitEncoding=latin1 commit -q --allow-empty -m \"$(printf 'caf\\351')\"",
        "git replace --graft HEAD~ side",
        "git replace -d HEAD~; git rev-parse HEAD~ > .git/shallow",
        "echo 'Proper Name <TEST@example.com>' > .mailmap",
    ] {
        sh(&sandbox, change);
        check_log(&sandbox, &mut client, json!({}), &[]);
    }
    client.err("git_log", json!({"since": "whenever"}), "2 weeks ago");
    client.err("git_log", json!({"limit": 1001}), "1000");
    client.err("git_log", json!({"grep": "["}), "[");
}

#[test]
fn log_says_when_max_commits_cuts_it() {
    let sandbox = history();
    sandbox.write("better-mcp.json", r#"{"tools": {"git": {"maxCommits": 4}}}"#);
    let mut client = sandbox.client();
    let reply = client.call("git_log", json!({"limit": 100}));
    assert_eq!(reply.json().as_array().unwrap().len(), 4);
    assert_contains(&reply.notices, "offset=4");
    assert_eq!(client.call("git_log", json!({"limit": 100, "offset": 4})).notices, "");
}

#[test]
fn show_gives_commits_and_files() {
    let sandbox = history();
    let mut client = sandbox.client();
    let second = client.ok("git_show", json!({"ref": "side~2"}));
    assert_eq!(second["message"], "Two lines  \n  of subject\n\nAnd a body.");
    assert_eq!(second["date"], "2020-01-01 10:00:00 -0430");
    assert_eq!(client.ok("git_show", json!({"ref": "side~3"}))["patch"], sandbox.git(&["show", "--format=", "side~3"]));
    let merge = client.ok("git_show", json!({"ref": "v1"}));
    assert_eq!(merge["patch"], sandbox.git(&["diff", "HEAD~", "HEAD"]));
    assert_eq!(merge["parents"], json!(sandbox.git(&["rev-parse", "HEAD^@"]).lines().collect::<Vec<_>>()));

    sh(&sandbox, "mkdir d; printf 'a\\0' > d/binary; git rm -q b; git add .; git commit -qm Gone");
    let page = client.ok("git_show", json!({"ref": "side", "path": "b", "limit": 1}));
    assert_eq!(
        [&page["content"], &page["totalLines"], &page["nextOffset"]],
        [&json!("Fix side\n"), &json!(2), &json!(2)]
    );
    assert_eq!(client.ok("git_show", json!({"ref": "side:b", "offset": 2}))["content"], "More side\n");
    for (path, cause) in [("b", "not in commit"), ("d", "directory"), (".", "directory"), ("d/binary", "binary")] {
        client.err("git_show", json!({"ref": "HEAD", "path": path}), cause);
    }
}

#[test]
fn blame_equals_gits() {
    let sandbox = history();
    sh(&sandbox, "git mv a moved; git commit -qm Move");
    let mut client = sandbox.client();
    for change in ["", "sed -i '2s/.*/edited/' moved", "git commit -qam Edit"] {
        sh(&sandbox, change);
        let ranges = client.ok("git_blame", json!({"path": "moved"}));
        let per_line = ranges.as_array().unwrap().iter().flat_map(|range| {
            (range["from"].as_u64().unwrap()..=range["to"].as_u64().unwrap()).map(|_| range["hash"].as_str().unwrap())
        });
        let by_git = sandbox.git(&["blame", "--root", "-ls", "moved"]);
        assert_eq!(per_line.collect::<Vec<_>>(), by_git.lines().map(|line| &line[..40]).collect::<Vec<_>>());
    }
    let hash = sandbox.git(&["rev-parse", "side~2"]);
    assert_eq!(
        client.ok("git_blame", json!({"path": "moved", "offset": 3, "limit": 2})),
        json!([{"from": 3, "to": 4, "hash": hash.trim(), "author": "Ann", "date": "2020-01-01 10:00:00 -0430", "message": "Two lines  "}])
    );
    assert_contains(&client.call("git_blame", json!({"path": "moved", "offset": 99})).notices, "6 lines");
}

#[test]
fn blame_explains_what_has_no_history() {
    let sandbox = repository(&[("empty", ""), ("src/a", "x\n")]);
    sandbox.write("new", "x\n");
    let mut client = sandbox.client();
    assert_eq!(client.ok("git_blame", json!({"path": "empty"})), json!([]));
    for (path, cause) in [("new", "not committed"), ("src", "directory"), ("emtpy", "`empty`")] {
        client.err("git_blame", json!({"path": path}), cause);
    }
}

#[test]
fn blame_passes_over_a_missing_list_of_commits_to_ignore() {
    let sandbox = repository(&[("a", "one two\n")]);
    sh(&sandbox, "echo 'one  two' > a; git commit -qam Format; git config --global blame.ignoreRevsFile .revs");
    let mut client = sandbox.client();
    for (change, blamed) in [
        ("", "Format"),
        ("git rev-parse HEAD > .revs", "First"),
        ("git config blame.ignoreRevsFile '~/missing'", "First"),
    ] {
        sh(&sandbox, change);
        assert_eq!(client.ok("git_blame", json!({"path": "a"}))[0]["message"], blamed, "{change}");
    }
}
