use serde_json::json;

use super::{check_all, check_diff, repository, settle, sh, watching};
use crate::support::assert_contains;

#[test]
fn every_kind_of_change_reads_as_in_git() {
    let sandbox = repository(&[("a", "one\n")]);
    let mut client = watching(&sandbox);
    for step in [
        "seq 100 > numbers; : > empty; printf 'no end' > open; printf 'a\\0b' > binary",
        "echo x > 'sp ace'; echo x > 'café au lait'; echo x > \"$(printf 't\\tb')\"; mkdir -p d/e; echo x > d/e/f; echo x > d.x",
        "printf 'still no end' > open; printf 'a\\0c' > binary; echo y > 'sp ace'; printf '\\351\\n' > a",
        "chmod +x a d.x; echo 'diff --git a/a b/a' >> d.x",
        "rm empty binary open",
        "mv numbers moved; echo 101 >> moved",
        "rm a; ln -s moved a; rm -r d; echo file > d",
        "git config core.quotePath true; git config core.abbrev 12; echo y > 'café au lait'",
        "git config diff.context 1; git config diff.algorithm histogram; sed -i s/^50/x/ moved",
    ] {
        sh(&sandbox, step);
        settle(&mut client);
        check_all(&sandbox, &mut client, step);
        sh(&sandbox, "git add -A");
        check_all(&sandbox, &mut client, step);
        sh(&sandbox, "git commit -qm Step");
        check_diff(&sandbox, &mut client, json!({"target": "HEAD~..HEAD"}), &["HEAD~..HEAD"], step);
        let by_git = sandbox.git(&["-c", "core.quotePath=false", "show", "--format="]);
        assert_eq!(client.ok("git_show", json!({"ref": "HEAD"}))["patch"], by_git);
    }
}

#[test]
fn random_edits_give_gits_hunks() {
    let long = format!("fn long{} (é{})", "x".repeat(72), "é".repeat(9));
    let lines =
        ["", "}", "    }", "    call();", "\treturn 1;", "fn main() {  ", "$x", "\r", "/* c */", &long, &long[1..]];
    let mut random = fastrand::Rng::with_seed(7);
    let mut file: Vec<_> = (0..120).map(|_| lines[random.usize(..lines.len())]).collect();
    let sandbox = repository(&[("code", &file.join("\n"))]);
    let mut client = watching(&sandbox);
    settle(&mut client);
    for round in 0..30 {
        let at = random.usize(..file.len() - 4);
        let new: Vec<_> = (0..random.usize(..6)).map(|_| lines[random.usize(..lines.len())]).collect();
        file.splice(at..at + random.usize(..4), new);
        sandbox.write("code", file.join("\n"));
        let context = random.u32(..5);
        let patch = sandbox.git(&["diff", &format!("-U{context}")]);
        assert_eq!(client.ok("git_diff", json!({"context": context}))["patch"], patch, "round {round}");
    }
}

#[test]
fn targets_paths_and_stat() {
    let sandbox = repository(&[("a", "one\n"), ("src/b", "two\n"), ("src/*", "star\n")]);
    sh(
        &sandbox,
        "git checkout -qb side; echo side > a; git commit -qam Side; git tag -am Tag v1; git checkout -q main
         echo main > src/b; git commit -qam Main; echo staged >> a; git add a; echo x | tee -a src/b 'src/*'",
    );
    let mut client = watching(&sandbox);
    for (arguments, options) in [
        (json!({"target": "side"}), &["side"][..]),
        (json!({"target": "v1", "staged": true}), &["--cached", "v1"]),
        (json!({"target": "main..side"}), &["main..side"]),
        (json!({"target": "main...side"}), &["main...side"]),
        (json!({"target": "side..", "path": "src/b"}), &["side..", "--", "src/b"]),
        (json!({"target": "main@{1}"}), &["main@{1}"]),
        (
            json!({"target": "4b825dc642cb6eb9a060e54bf8d69288fbee4904..HEAD"}),
            &["4b825dc642cb6eb9a060e54bf8d69288fbee4904", "HEAD"],
        ),
        (json!({"path": "src"}), &["HEAD", "--", "src"]),
        (json!({"path": "src/*"}), &["HEAD", "--", ":(literal)src/*"]),
        (json!({"path": "."}), &["HEAD"]),
        (json!({"stat": true}), &["--stat", "HEAD"]),
    ] {
        check_diff(&sandbox, &mut client, arguments, options, "setup");
    }
    assert_eq!(client.ok("git_diff", json!({"stat": true}))["files"], json!(["a", "src/*", "src/b"]));
    client.err("git_diff", json!({"target": "sied"}), "`side`");
    client.err("git_diff", json!({"target": "main..side", "staged": true}), "range");
}

#[test]
fn over_budget_keeps_all_names_and_whole_patches() {
    let sandbox = repository(&[("better-mcp.json", r#"{"limits": {"replyChars": 2000}}"#)]);
    sh(&sandbox, "echo a > a; seq 50000 > big; echo z > z; git add .; git commit -qm Big; git rm -q a big z");
    let mut client = watching(&sandbox);
    for (tool, arguments, range) in [
        ("git_diff", json!({}), "HEAD..HEAD~"),
        ("git_diff", json!({"target": "main"}), "HEAD..HEAD~"),
        ("git_show", json!({"ref": "HEAD"}), "HEAD~..HEAD"),
    ] {
        let reply = client.call(tool, arguments);
        let diff = reply.json();
        assert_eq!([&diff["files"], &diff["omitted"]], [&json!(["a", "big", "z"]), &json!(["big"])]);
        assert_eq!(diff["patch"], sandbox.git(&["diff", range, "--", "a", "z"]));
        assert_eq!(diff["truncated"], true);
        assert_contains(&reply.notices, "`path`");
    }
    sh(&sandbox, "for n in $(seq 100); do echo $n > f$n; done; git add .; git commit -qm Many");
    let reply = client.call("git_show", json!({"ref": "HEAD"}));
    let shown = reply.json();
    let count = |key: &str| shown[key].as_array().unwrap().len();
    assert!(reply.text.len() <= 2000);
    assert_eq!(count("files"), 103);
    assert_eq!(shown["patch"].as_str().unwrap().matches("diff --git").count() + count("omitted"), 103);
}

#[test]
fn a_ref_is_never_an_option() {
    let sandbox = repository(&[("README.md", "kept\n")]);
    let mut client = sandbox.client();
    for spelling in ["--output=README.md", "HEAD..--output=README.md", "-p", "^HEAD", "a\0b", &"x".repeat(100_000)] {
        for (tool, key) in [("git_diff", "target"), ("git_show", "ref"), ("git_log", "ref")] {
            client.err(tool, json!({key: spelling}), "ref");
        }
    }
    assert_eq!(client.ok("git_log", json!({"grep": "--output=README.md", "path": "--output=README.md"})), json!([]));
    assert_eq!(sandbox.read("README.md"), "kept\n");
}

#[test]
fn a_name_with_accents_is_given_as_it_is() {
    let sandbox = repository(&[("año.txt", "one\n")]);
    sandbox.write("año.txt", "two\n");
    let mut client = watching(&sandbox);
    assert_contains(client.ok("git_diff", json!({"stat": true}))["patch"].as_str().unwrap(), " año.txt | 2 +-");
    for target in ["HEAD", "main"] {
        let diff = client.ok("git_diff", json!({"target": target}));
        let patch = diff["patch"].as_str().unwrap();
        assert_contains(patch, "diff --git a/año.txt b/año.txt\n");
        sandbox.write("../patch", patch);
        sh(&sandbox, "git apply --check --cached ../patch");
    }
}

#[test]
fn a_stat_of_many_files_names_those_of_the_patch() {
    let sandbox = repository(&[("old name", "one\ntwo\n"), ("touched", "one\n"), ("tab\there", "one\n")]);
    sh(
        &sandbox,
        "git mv 'old name' 'new é'; touch -d '1 hour ago' touched; echo two >> tab*; printf '\\0' > binary
         for n in $(seq 70); do echo $n > f$n; done; git add binary f*",
    );
    let mut client = watching(&sandbox);
    check_diff(&sandbox, &mut client, json!({}), &["HEAD"], "setup");
    check_diff(&sandbox, &mut client, json!({"stat": true}), &["--stat", "HEAD"], "setup");
    assert_eq!(client.ok("git_diff", json!({"stat": true}))["files"], client.ok("git_diff", json!({}))["files"]);
}

#[test]
fn more_warnings_than_a_pipe_holds_do_not_stall_git() {
    let sandbox = repository(&[("a", "one\n"), (".gitattributes", "a filter=noisy\n")]);
    sh(&sandbox, "git config filter.noisy.clean 'seq 100000 >&2; cat'; echo two > a");
    let diff = sandbox.client().ok("git_diff", json!({}));
    assert_contains(diff["patch"].as_str().unwrap(), "-one\n+two\n");
}

/// That is how git dies when an editor saves a large file that it is reading.
#[test]
fn a_git_that_dies_of_a_bus_error_is_run_again() {
    let sandbox = crate::support::Sandbox::with_files(&[("a", "one\n")]);
    sandbox.commit_all("Start");
    sandbox.write("a", "two\n");
    let every_other =
        r#"case " $* " in *" diff "* | *" status "*) rm ~/died || { touch ~/died; kill -s BUS $$; }; esac"#;
    let mut client = super::commit::client_with_git_that(&sandbox, every_other);
    assert_contains(client.call("git_status", json!({})).ok(), r#""a""#);
    assert_contains(client.call("git_diff", json!({"stat": true})).ok(), "1 insertion");
    assert_contains(client.call("git_diff", json!({})).ok(), "+two");
}
