use std::collections::BTreeSet;

use serde_json::json;

use super::{all_files, files_with};
use crate::support::{Client, Sandbox, rounds};

fn listed(client: &mut Client, path: &str) -> Vec<String> {
    let entries = client.ok("fs_list", json!({"path": path}));
    entries.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap().into()).collect()
}

#[test]
fn every_source_of_rules_holds_from_the_next_call() {
    let sandbox = Sandbox::with_files(&[("sub/a.log", ""), ("sub/b.tmp", ""), ("sub/c é", "")]);
    let mut client = sandbox.client();
    let mut check = |file: &str, rules: &[u8], expected: &[&str]| {
        sandbox.write(file, rules);
        // The watched list, and a new server that reads the disk.
        client.ok("fs_tree", json!({}));
        for client in [&mut client, &mut sandbox.client()] {
            let names: Vec<_> = listed(client, "sub").into_iter().filter(|name| name != ".gitignore").collect();
            assert_eq!(names, expected, "after a change of {file}");
        }
    };
    check(".gitignore", b"*.log\n", &["b.tmp", "c é"]);
    check(".gitignore", b"*.tmp\n", &["a.log", "c é"]);
    check("sub/.gitignore", b"!b.tmp\n", &["a.log", "b.tmp", "c é"]);
    check("sub/.gitignore", "\u{FEFF}c é  \r\n[broken\r\n".as_bytes(), &["a.log"]);
    check("sub/.gitignore", b"# caf\xE9\na.log\n", &["c é"]);
    check("sub/.gitignore", b"", &["a.log", "c é"]);
    check("../.gitignore", b"app/sub/a.log\n", &["c é"]);
    sandbox.git(&["init", "-q"]);
    check(".gitignore", b"", &["a.log", "b.tmp", "c é"]);
    check(".git/info/exclude", b"/sub/a.log\n", &["b.tmp", "c é"]);
    check("../home/.config/git/ignore", b"*.tmp\n", &["c é"]);
    sandbox.git(&["config", "--global", "core.excludesFile", "~/my rules"]);
    check("../home/my rules", b"c*\n", &["b.tmp"]);
    sandbox.git(&["init", "-q", "sub"]);
    check(".gitignore", b"*.tmp\n", &["a.log", "b.tmp"]);
    check("sub/.git/info/exclude", b"b.tmp\n", &["a.log"]);
}

#[test]
fn linked_worktree_has_its_repositorys_rules() {
    let sandbox = Sandbox::with_files(&[("a.txt", "")]);
    sandbox.commit_all("first");
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    sandbox.write("../linked/b.log", "");
    let mut client = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("../linked")));
    assert_eq!(all_files(&mut client), ["a.txt", "b.log"]);
    sandbox.write(".git/info/exclude", "*.log\n");
    assert_eq!(all_files(&mut client), ["a.txt"]);
}

#[test]
fn ripgreps_own_rules_hold_for_searches_only() {
    let sandbox = Sandbox::with_files(&[
        (".gitignore", "gen/\n"),
        (".ignore", "vendor/\n!gen/\n"),
        ("gen/a", "hit"),
        ("vendor/b", "hit"),
    ]);
    let mut client = sandbox.client();
    assert_eq!(files_with(&mut client, "hit"), ["gen/a"]);
    assert_eq!(all_files(&mut client), [".gitignore", ".ignore", "vendor/b"]);
    assert_eq!(listed(&mut client, "gen"), ["a"]);
    assert_eq!(
        client.ok("fs_search", json!({"pattern": "hit", "path": "vendor", "output": "files"}))["files"],
        json!(["vendor/b"])
    );
}

#[track_caller]
fn assert_follows_git(sandbox: &Sandbox, client: &mut Client, untracked: &[&str]) {
    let by_git = |which| sandbox.git(&["ls-files", "-z", "--exclude-standard", which]);
    assert_eq!(Vec::from_iter(by_git("-o").split_terminator('\0')), untracked);
    assert_eq!(client.ok("git_status", json!({}))["untracked"], json!(untracked));
    let listed = BTreeSet::from_iter(all_files(client));
    assert_eq!(listed, by_git("-co").split_terminator('\0').map(String::from).collect());
}

#[test]
fn listings_read_patterns_as_git_does_and_searches_as_ripgrep() {
    let rules = "*.{js,map}\n{{x}}\n[ab\nlog[[:digit:]{]\nc[a\\]]\nd[a\\-c]\nf[\\-!]\ng[\\!]\n\\{e}\n";
    let sandbox = Sandbox::with_files(&[(".gitignore", rules), ("sub/.gitignore", "*.tmp\n")]);
    sandbox.commit_all("first");
    let mut client = sandbox.client();
    client.ok("fs_tree", json!({}));
    crate::git::settle(&mut client);
    for name in "a.js b.{js,map} {{x}} x [ab log1 log{ c] d- db f! fx g! {e} sub/a.map sub/a.tmp".split(' ') {
        sandbox.write(name, if name.contains("a.") || name.starts_with("b.") { "hit" } else { "" });
    }
    assert_follows_git(&sandbox, &mut client, &["[ab", "a.js", "db", "fx", "sub/a.map", "x"]);
    assert_eq!(files_with(&mut client, "hit"), ["b.{js,map}"]);
}

#[test]
fn included_settings_name_the_rules() {
    let sandbox = Sandbox::with_files(&[("tracked", "")]);
    sandbox.commit_all("first");
    for name in ["a", "b", "c"] {
        sandbox.write(name, "");
        sandbox.write(format!("../home/{name}.rules"), name);
    }
    let name_rules = |file: &str, name: &str| {
        sandbox.write(format!("../home/{file}"), format!("[core]\nexcludesFile = ~/{name}.rules\n"));
    };
    let include = |key: &str, file| sandbox.git(&["config", "--global", key, file]);
    sandbox.write("../home/outer", "[include]\npath = inner\n");
    include("include.path", "~/outer");
    include(&format!("includeIf.gitdir:{}/.path", sandbox.root.display()), "here");
    include("includeIf.gitdir:/elsewhere/.path", "there");
    include("includeIf.onbranch:topic.path", "topic");
    let mut client = sandbox.client();
    let mut check = |untracked: &[&str]| {
        crate::git::settle(&mut client);
        assert_follows_git(&sandbox, &mut client, untracked);
    };
    check(&["a", "b", "c"]);
    name_rules("inner", "a");
    check(&["b", "c"]);
    name_rules("there", "c");
    name_rules("topic", "c");
    check(&["b", "c"]);
    name_rules("here", "b");
    check(&["a", "c"]);
    sandbox.git(&["checkout", "-qb", "topic"]);
    check(&["a", "b"]);
}

#[test]
fn random_classes_hide_what_git_hides() {
    let parts = Vec::from_iter(r"[ ] ! ^ - - \ a c Z 0 9 _ , : é { [:digit:] [:upper:] [:punct:] [:odd:]".split(' '));
    let sandbox = Sandbox::with_files(&[(".gitignore", "")]);
    sandbox.commit_all("first");
    for name in r"a b c A Z 0 5 9 _ , + : [ ] ! ^ - \ { é a] -] ]] []".split(' ') {
        sandbox.write(name, "");
    }
    let (mut client, mut random) = (sandbox.client(), fastrand::Rng::with_seed(1));
    for _ in 0..rounds(150) {
        let members: String = (0..random.usize(1..6)).filter_map(|_| random.choice(parts.iter().copied())).collect();
        sandbox.write(".gitignore", format!("[{members}]\n"));
        let by_git = sandbox.git(&["ls-files", "-coz", "--exclude-standard"]);
        let by_git = BTreeSet::from_iter(by_git.split_terminator('\0').map(String::from));
        assert_eq!(BTreeSet::from_iter(all_files(&mut client)), by_git, "[{members}]");
    }
}
