//! An edit of lines that another worktree has changed too gets a notice.

use serde_json::json;

use crate::support::{Client, Sandbox, assert_contains, let_timestamps_age, rounds};

const TEXT: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// The main checkout and the worktree `side`, with the files `a` to `d`.
fn two_worktrees() -> (Sandbox, Sandbox) {
    let main = Sandbox::with_files(&[("a", TEXT), ("b", TEXT), ("c", TEXT), ("d", TEXT), (".gitignore", "*.out\n")]);
    main.commit_all("Start");
    let side = main.add_worktree("../side", &[]);
    (main, side)
}

/// Returns the notices of conflicts.
#[track_caller]
fn edit(agent: &mut Client, path: &str, old: &str, new: &str) -> String {
    notices_of(agent, "fs_edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
}

#[track_caller]
fn notices_of(agent: &mut Client, tool: &str, arguments: serde_json::Value) -> String {
    let reply = agent.call(tool, arguments);
    reply.ok();
    reply.notices.lines().filter(|notice| notice.contains("Conflict ahead")).collect()
}

#[test]
fn edit_of_anothers_lines_is_told_once_for_each_file_committed_or_not() {
    let (main, side) = two_worktrees();
    let (mut ann, mut bob) = (main.agent("ann"), side.agent("bob"));
    assert_eq!(edit(&mut bob, "a", "five", "FIVE"), "");
    side.git(&["commit", "-qam", "Five"]);
    assert_eq!(edit(&mut bob, "b", "two", "TWO"), "");

    assert_eq!(edit(&mut ann, "a", "one\n", "zero\none\n"), "");
    assert_contains(&edit(&mut ann, "a", "five", "5"), "`a` was also changed at line 6 on branch `side` (agent `bob`)");
    assert_eq!(edit(&mut ann, "a", "5", "V"), "");
    assert_contains(&edit(&mut ann, "b", "two", "2"), "`b` was also changed at line 2 on branch `side` (agent `bob`)");
    // The other side is told when it next edits those lines, and not for others.
    assert_eq!(edit(&mut bob, "b", "nine", "9"), "");
    assert_contains(&edit(&mut bob, "b", "TWO", "II"), "on branch `main` (agent `ann`)");
}

#[test]
fn same_change_is_no_conflict_until_one_side_goes_further() {
    let (main, side) = two_worktrees();
    let (mut ann, mut bob) = (main.agent("ann"), side.agent("bob"));
    bob.ok("fs_list", json!({}));
    side.write("a", TEXT.replace("five", "5").replace('\n', "\r\n"));
    assert_eq!(edit(&mut ann, "a", "five", "5"), "");
    assert_contains(&edit(&mut ann, "a", "5", "V"), "branch `side` (agent `bob`)");
}

#[test]
fn lines_that_have_been_merged_or_are_being_merged_are_no_conflict() {
    let (main, side) = two_worktrees();
    let mut ann = main.agent("ann");
    side.write("a", TEXT.replace("five", "5"));
    side.git(&["commit", "-qam", "Five"]);
    let_timestamps_age();
    assert_eq!(edit(&mut ann, "c", "one", "1"), "");
    main.git(&["merge", "-q", "side"]);
    assert_eq!(edit(&mut ann, "a", "5", "V"), "");

    side.write("b", TEXT.replace("two", "2"));
    side.git(&["commit", "-qam", "Two"]);
    main.write("b", TEXT.replace("two", "II"));
    main.git(&["commit", "-qam", "Two"]);
    assert!(!main.program("git").args(["merge", "side"]).output().unwrap().status.success());
    assert_eq!(edit(&mut ann, "b", "<<<<<<< HEAD\nII\n=======\n2\n>>>>>>> side\n", "2 or II\n"), "");
    assert_eq!(edit(&mut side.agent("bob"), "b", "nine", "9"), "");
}

#[test]
fn new_and_deleted_files_conflict_but_ignored_and_sparse_ones_do_not() {
    let (main, side) = two_worktrees();
    let mut ann = main.agent("ann");
    side.write_all(&[("new", "theirs\n"), ("build.out", "theirs\n"), ("b", "changed\n")]);
    std::fs::remove_file(side.path("a")).unwrap();
    let mut write = |path| notices_of(&mut ann, "fs_write", json!({"path": path, "content": "ours\n"}));
    assert_contains(&write("new"), "`new` was also changed at line 1 on branch `side`");
    assert_eq!([write("build.out"), write("ours_alone")], [""; 2]);
    assert_contains(&edit(&mut ann, "a", "one", "1"), "`a` was deleted or moved on branch `side`");
    assert_contains(&notices_of(&mut ann, "fs_delete", json!({"path": "b"})), "branch `side`");

    main.add_worktree("../sparse", &[]).git(&["sparse-checkout", "set", "--no-cone", "/d"]);
    std::fs::remove_dir_all(&main.add_worktree("../gone", &[]).root).unwrap();
    assert_eq!(edit(&mut ann, "c", "one", "1"), "");
}

#[test]
fn detached_worktree_is_named_by_its_path_and_reftable_branches_by_name() {
    let main = Sandbox::with_files(&[("a", TEXT)]);
    main.git(&["init", "-q", "--ref-format=reftable"]);
    main.commit_all("Start");
    let (plain, plain_side) = two_worktrees();
    for (main, detached) in [(&main, main.add_worktree("../side", &[])), (&plain, plain_side)] {
        let other = main.add_worktree("../other", &[]);
        detached.git(&["checkout", "-q", "--detach"]);
        for worktree in [&other, &detached] {
            worktree.write("a", TEXT.replace("five", "5"));
            worktree.git(&["commit", "-qam", "Five"]);
        }
        let notice = edit(&mut main.client(), "a", "five", "V");
        assert_contains(&notice, &format!("on branch `other`, the worktree `{}`", detached.root.display()));
    }
}

#[test]
fn notice_comes_exactly_when_gits_merge_would_stop() {
    let (mut random, count) = (fastrand::Rng::with_seed(1), rounds(60));
    let old = Vec::from_iter((0..12).map(|line| format!("line {line}\n")));
    let main = Sandbox::new();
    (0..count).for_each(|file| main.write(file.to_string(), old.concat()));
    main.commit_all("Start");
    main.write("../old", old.concat());
    let (side, mut ann) = (main.add_worktree("../side", &[]), main.agent("ann"));
    let mut changed = || {
        let mut lines = old.clone();
        for _ in 0..random.usize(1..3) {
            let (at, new) = (random.usize(..lines.len()), format!("new {}\n", random.u8(..2)));
            let new = lines[at].trim_end().to_owned() + &new;
            lines.splice(at..at + random.usize(..2), (random.u8(..4) > 0).then_some(new));
        }
        lines.concat()
    };
    let mut told = 0;
    for file in (0..count).map(|file| file.to_string()) {
        let (ours, theirs) = (changed(), changed());
        side.write(&file, &theirs);
        let notices = notices_of(&mut ann, "fs_write", json!({"path": file, "content": ours}));
        let merge = main.program("git").args(["merge-file", "-p", &file, "../old"]).arg(side.path(&file)).output();
        assert_eq!(notices.is_empty(), merge.unwrap().status.success(), "{ours}\n{theirs}\n{notices}");
        told += usize::from(!notices.is_empty());
    }
    assert!((count / 5..count - count / 5).contains(&told), "{told} of {count} is too one-sided to prove much");
}

#[test]
fn list_of_worktrees_has_the_files_in_which_each_two_conflict() {
    let (main, side) = two_worktrees();
    let third = main.add_worktree("../third", &[]);
    let change = |worktree: &Sandbox, file, old, new| worktree.write(file, TEXT.replace(old, new));
    change(&main, "a", "one", "1");
    main.commit_all("One");
    change(&side, "a", "one", "I");
    change(&third, "a", "nine", "9");
    for worktree in [&main, &side] {
        change(worktree, "b", "two", "2");
    }
    side.write("new/file", "side\n");
    third.write("new/file", "third\n");
    let listing = main.agent("ann").ok("git_worktree", json!({}));
    let conflicts = Vec::from_iter(listing["worktrees"].as_array().unwrap().iter().map(|row| &row["conflicts"]));
    let with = |branch, file| json!({"branch": branch, "files": [file]});
    let expected =
        json!([[with("side", "a")], [with("main", "a"), with("third", "new/file")], [with("side", "new/file")]]);
    assert_eq!(json!(conflicts), expected);
}

#[test]
fn worktrees_that_appear_move_or_switch_branches_are_followed() {
    let (main, side) = two_worktrees();
    let mut ann = main.client();
    let mut edit_at_rest = |file, old| {
        // The server then trusts what it has read of git's files.
        let_timestamps_age();
        edit(&mut ann, "d", "one", "one.");
        edit(&mut ann, file, old, "ours")
    };
    let theirs = TEXT.replace("five", "5");
    side.write_all(&[("b", &theirs), ("c", &theirs)]);
    assert_eq!(edit_at_rest("a", "nine"), "");
    main.add_worktree("../late", &[]).write("a", &theirs);
    assert_contains(&edit_at_rest("a", "five"), "branch `late`");
    side.git(&["switch", "-qc", "feature/x"]);
    assert_contains(&edit_at_rest("b", "five"), "branch `feature/x`");
    main.git(&["worktree", "move", "../side", "../moved"]);
    assert_contains(&edit_at_rest("c", "five"), "branch `feature/x`");
}
