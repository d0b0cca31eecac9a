//! A copy's tracked files and its git directory.

use serde_json::json;

use super::{Bytes, call_mine, copy_of, mine, repository, team, unwatched_client};
use crate::files::writing;
use crate::support::{Client, Sandbox, assert_contains, rounds};

#[test]
fn git_in_a_copy_sees_the_repository_and_cannot_change_it() {
    let sandbox = repository(&[("a", "1\n")], json!({}));
    sandbox.git(&["tag", "-am", "first", "v1"]);
    sandbox.git(&["switch", "-qc", "topic"]);
    sandbox.git(&["config", "some.quoted.value", "a \"b\" \\ c"]);
    sandbox.write("../home/work.inc", "[user]\nemail = work@example.com\n");
    let condition = format!("includeIf.gitdir:{}/.path", sandbox.root.display());
    sandbox.git(&["config", "--global", &condition, "work.inc"]);
    sandbox.write_program(".git/hooks/pre-commit", "#!/bin/sh\necho hooked\n");
    let [mut ann, _bob] = team(&sandbox);
    ann.ok("fs_write", writing("b", "2\n"));
    let before = Bytes::of(&sandbox.root);

    let asking =
        "git branch --show-current; git describe; git status -s; git config some.quoted.value; git config user.email";
    let answers = "topic\nv1\nA  b\na \"b\" \\ c\nwork@example.com";
    assert_eq!(mine(&mut ann, asking), answers);
    assert_eq!(mine(&mut ann, "git commit -qm inside 2>&1"), "hooked");
    let meddling = "git stash -q; git stash apply -q; git tag -d v1; git branch -D main; git config user.email x; \
                    echo exit > .git/hooks/pre-commit; git gc -q --prune=now; git init -q inner; echo x > inner/x";
    for line in [meddling, "rm -rf .git", "echo broken > .git/index"] {
        call_mine(&mut ann, line);
        assert_eq!(mine(&mut ann, asking), answers, "after {line}");
    }
    before.assert_changed(&sandbox.root, &[]);
    sandbox.git(&["fsck", "--no-dangling"]);
}

#[test]
fn only_what_differs_is_written_again() {
    let sandbox = repository(&[("kept", "1\n"), ("edited", "1\n"), ("touched", "1\n")], json!({}));
    let [mut ann, _bob] = team(&sandbox);
    let copy = copy_of(&mut ann);
    let written = |name| copy.join(name).metadata().unwrap().modified().unwrap();
    let before = ["kept", "edited"].map(written);
    mine(&mut ann, "touch -t 200001010000 touched");
    ann.ok("fs_read", json!({"path": "edited"}));
    ann.ok("fs_write", writing("edited", "2\n"));
    assert_eq!(mine(&mut ann, "cat edited; git diff-files --name-only"), "2");
    assert_eq!(written("kept"), before[0]);
    assert!(written("edited") > before[1] && written("touched") > before[0]);
}

#[test]
fn a_copy_with_a_large_index_follows_the_tree_too() {
    let sandbox = repository(&[(".gitattributes", "*.bat eol=crlf\n"), ("gone", "")], json!({}));
    let folder = vec!["x".repeat(200); 4].join("/");
    (0..2600).for_each(|number| sandbox.write(format!("{folder}/{number}"), ""));
    sandbox.commit_all("long paths");
    let [mut ann, _bob] = team(&sandbox);
    assert!(copy_of(&mut ann).join(".git/index").metadata().unwrap().len() > 2 << 20);
    ann.ok("fs_write", writing("a.bat", "x\n"));
    ann.ok("fs_write", writing("new/b", "1\n"));
    ann.ok("fs_delete", json!({"path": "gone"}));
    let reply = call_mine(&mut ann, "echo 2 >> new/b; git status -s; wc -c < a.bat | tr -d ' '").json();
    assert_eq!([&reply["stdout"], &reply["changed"]], [&json!("A  a.bat\nD  gone\nAM new/b\n3"), &json!(["new/b"])]);
    assert_eq!(mine(&mut ann, "cat new/b; git diff"), "1\n2");
}

#[test]
fn submodules_are_filled_at_the_commits_of_the_tree() {
    let library = Sandbox::with_files(&[("code", "one\n"), (".gitignore", "made\n")]);
    library.commit_all("one");
    let sandbox = repository(&[], json!({}));
    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    sandbox.commit_all("with a submodule");
    sandbox.write("lib/made", "generated\n");
    let [mut ann, _bob] = team(&sandbox);
    assert_eq!(
        mine(&mut ann, "cat lib/code lib/made; git status -s; echo spoilt > lib/code; touch lib/litter"),
        "one\ngenerated"
    );
    assert_eq!(mine(&mut ann, "cat lib/code; git status -s"), "one");

    sandbox.write("lib/code", "two\n");
    sandbox.git(&["-C", "lib", "commit", "-qam", "two"]);
    sandbox.git(&["commit", "-qm", "newer", "lib"]);
    assert_eq!(mine(&mut ann, "cat lib/code; git -C lib log -1 --format=%s; git status -s"), "two\ntwo");
    ann.ok("fs_write", writing("lib/new", "x"));
    assert_contains(&call_mine(&mut ann, "true").notices, "lacks your lines in lib/new");
}

#[test]
fn a_sparse_checkout_has_a_sparse_copy() {
    let sandbox = repository(&[("in/a", "1\n"), ("out/b", "2\n")], json!({}));
    sandbox.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    let [mut ann, _bob] = team(&sandbox);
    assert_eq!(mine(&mut ann, "ls */*"), "in/a");
    ann.ok("fs_write", writing("in/c", "3\n"));
    let reply = call_mine(&mut ann, "git ls-files in out; ls */*; echo 4 > in/a").json();
    assert_eq!([&reply["stdout"], &reply["changed"]], [&json!("in/a\nin/c\nout/b\nin/a\nin/c"), &json!(["in/a"])]);
}

#[test]
fn filters_apply_and_lfs_finds_its_objects() {
    let sandbox = repository(&[], json!({}));
    sandbox.git(&["lfs", "install", "--local"]);
    sandbox.write_all(&[
        (".gitattributes", "*.big filter=lfs -text\n*.bat eol=crlf\n"),
        ("a.big", "large\n"),
        ("a.bat", "x\r\n"),
    ]);
    sandbox.commit_all("large");
    let [mut ann, _bob] = team(&sandbox);
    assert_eq!(mine(&mut ann, "cat a.big; wc -c < a.bat | tr -d ' '"), "large\n3");
    ann.ok("fs_write", writing("b.big", "larger\n"));
    assert_contains(
        &mine(&mut ann, "cat b.big; git show :b.big; echo made > c.big; echo y >> a.bat"),
        "larger\nversion https://git-lfs",
    );
    assert_eq!([sandbox.read("c.big"), sandbox.read("a.bat")], ["made\n", "x\r\ny\r\n"]);
}

#[test]
fn other_formats_of_repository_and_one_with_no_commit() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let sandbox = repository(&[], json!({}));
        std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
        sandbox.git(&["init", "-q", format]);
        let [mut ann, _bob] = team(&sandbox);
        ann.ok("fs_write", writing("a", "1\n"));
        assert_eq!(mine(&mut ann, "git status -sb; echo 2 > b"), "## No commits yet on main\nA  a");
        sandbox.git(&["add", "b"]);
        sandbox.git(&["commit", "-qm", "first"]);
        assert_eq!(mine(&mut ann, "git log --format=%s; cat a b"), "first\n1\n2");
    }
}

/// Whatever is done to a copy between runs, and to the checkout, the next run finds HEAD and the ignored files.
fn survives_random_changes(seed: u64, connect: impl Fn(&Sandbox) -> Vec<Client>) {
    let sandbox = repository(&[(".gitignore", "*.out\nmade\n"), ("a/b/c", "1\n")], json!({}));
    let mut servers = connect(&sandbox);
    sandbox.write("persons", "so that no run is in place");
    let mut random = fastrand::Rng::with_seed(seed);
    let mut change = |folder: &std::path::Path| {
        let mut path = || {
            let parts = (0..random.usize(1..4)).map(|_| random.choice(["a", "b", "c", "made", "x.out"]).unwrap());
            Vec::from_iter(parts).join("/")
        };
        let (one, other) = (path(), path());
        let line = match random.usize(0..7) {
            0..=2 => format!("rm -rf {one}; mkdir -p $(dirname {one}); echo {} > {one}", random.u8(0..9)),
            3 => format!("rm -rf {one}"),
            4 => format!("mv {one} {other}"),
            5 => format!("test -f {one} && chmod +x {one} && echo more >> {one}"),
            _ => format!("test -e {one} || ln -s nowhere {one}"),
        };
        sandbox.program("sh").args(["-c", &line]).current_dir(folder).output().unwrap();
        line
    };
    let listing = "find . -name .git -prune -o ! -type d ! -name persons -print | LC_ALL=C sort | while read -r f; do \
                   if [ -L $f ]; then echo $f link; else echo $f $(cat $f | cksum) $(test -x $f && echo x || :); fi; done";
    let (copy, mut history) = (copy_of(&mut servers[0]), Vec::new());
    for round in 0..rounds(20) {
        history.extend((0..3).map(|_| format!("checkout: {}", change(&sandbox.root))));
        sandbox.git(&["add", "-A", ".", ":!persons"]);
        sandbox.git(&["commit", "-q", "--allow-empty", "-m", "more"]);
        history.extend((0..3).map(|_| format!("copy: {}", change(&copy))));
        let expected = crate::support::succeed(sandbox.program("sh").args(["-c", listing]));
        // The agents take turns, since an agent's own ignored files are kept for it.
        let (line, count) = (format!("{listing}; git diff --stat"), servers.len());
        let run = json!({"command": line, "mine": true, "agent": format!("agent{}", round % 2)});
        let found = servers[round / 3 % count].ok("shell_raw", run)["stdout"].take();
        assert_eq!(found, expected.trim_end(), "seed {seed}: {:#?}", &history[history.len().saturating_sub(12)..]);
    }
}

#[test]
fn a_watched_copy_survives_random_changes() {
    survives_random_changes(1, |sandbox| vec![sandbox.client()]);
}

#[test]
fn an_unwatched_copy_survives_random_changes() {
    survives_random_changes(3, |sandbox| vec![unwatched_client(sandbox)]);
}

#[test]
fn a_copy_that_two_servers_share_survives_random_changes() {
    survives_random_changes(2, |sandbox| vec![sandbox.client(), sandbox.client()]);
}

#[test]
fn with_no_watcher_a_change_of_the_same_size_is_found() {
    let sandbox = repository(&[(".gitignore", "made\n"), ("a", "1\n"), ("made/b", "1\n")], json!({}));
    sandbox.write("persons", "so that no run is in place");
    let mut ann = unwatched_client(&sandbox);
    for number in 2..6 {
        let reply = call_mine(&mut ann, &format!("cat a made/b; echo {number} > a")).json();
        assert_eq!([&reply["stdout"], &reply["changed"]], [&json!(format!("{0}\n{0}", number - 1)), &json!(["a"])]);
        sandbox.write("made/b", format!("{number}\n"));
    }
}
