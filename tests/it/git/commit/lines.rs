//! Commits from files that several parties have changed.

use super::*;

const FUNCTIONS: &str = "def a():\n    return 1\n\n\ndef b():\n    return 2\n\n\ndef c():\n    return 3\n";

/// Ann, Bob and a person have each changed a function of `lib.py`.
fn shared_file() -> (Sandbox, [Client; 2]) {
    let sandbox = repository(&[("lib.py", FUNCTIONS)]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    ann.ok("fs_edit", editing("lib.py", "return 1", "return 'ann'"));
    bob.ok("fs_edit", editing("lib.py", "return 2", "return 'bob'"));
    sandbox.write("lib.py", sandbox.read("lib.py").replace("return 3", "return 'person'"));
    (sandbox, [ann, bob])
}

fn with_lines_of(names: &[&str]) -> String {
    let numbered = ["ann", "bob", "person"].into_iter().zip(1..).filter(|(name, _)| names.contains(name));
    numbered.fold(FUNCTIONS.into(), |text, (name, number)| text.replace(&number.to_string(), &format!("'{name}'")))
}

#[test]
fn each_commits_its_own_lines_of_one_file() {
    let (sandbox, [mut ann, mut bob]) = shared_file();
    append(&mut ann, "new.py", "new");
    let diff = ann.ok("git_diff", json!({"mine": true}));
    let done = ann.call("git_commit", json!({"message": "Work"}));
    assert_eq!((&done.json()["uncommitted"], &*done.notices), (&json!(["lib.py"]), ""));
    assert_eq!(diff["patch"], sandbox.git(&["show", "--format="]));
    assert_eq!(sandbox.git(&["show", "HEAD:lib.py"]), with_lines_of(&["ann"]));
    assert_eq!(ann.ok("git_diff", json!({"mine": true}))["files"], json!([]));

    let status = bob.call("git_status", json!({}));
    assert_eq!((&status.json()["owners"], &*status.notices), (&json!({"lib.py": ["bob", "outside"]}), ""));
    commit(&mut bob);
    assert_eq!(sandbox.git(&["show", "HEAD:lib.py"]), with_lines_of(&["ann", "bob"]));
    assert_eq!(sandbox.read("lib.py"), with_lines_of(&["ann", "bob", "person"]));
    assert_eq!(sandbox.git(&["status", "--short"]), " M lib.py\n");
}

#[test]
fn paths_take_a_persons_lines_and_never_another_agents() {
    for path in ["lib.py", "."] {
        let (sandbox, [mut ann, _bob]) = shared_file();
        let notices = ann.call("git_commit", json!({"message": "Work", "paths": [path]})).notices;
        assert_contains(&notices, "has the lines of someone outside in lib.py");
        assert_contains(&notices, "lines of agent `bob` in lib.py stay uncommitted");
        assert_eq!(sandbox.git(&["show", "HEAD:lib.py"]), with_lines_of(&["ann", "person"]));
        ann.err("git_commit", json!({"message": "Work", "paths": [path]}), "`adopt`");
    }
}

#[test]
fn adopt_takes_an_owner_or_a_path_unless_it_is_leased() {
    for (adopted, names) in
        [("bob", &["ann", "bob"][..]), ("outside", &["ann", "person"]), ("lib.py", &["ann", "bob", "person"])]
    {
        let (sandbox, [mut ann, mut bob]) = shared_file();
        ann.err("git_commit", json!({"message": "Work", "adopt": ["bobby"]}), "The owners are: ann, bob, outside");
        bob.ok("workspace_lease", json!({"paths": ["lib.py"], "reason": "half done"}));
        let arguments = json!({"message": "Work", "adopt": [adopted]});
        ann.err("git_commit", arguments.clone(), "half done");
        bob.ok("workspace_lease", json!({"paths": ["lib.py"], "release": true}));
        ann.ok("git_commit", arguments);
        assert_eq!(sandbox.git(&["show", "HEAD:lib.py"]), with_lines_of(names));
        assert_eq!(bob.call("git_status", json!({})).notices.contains("were committed"), names.contains(&"bob"));
    }
}

#[test]
fn lines_that_cannot_be_told_apart_are_named() {
    let (sandbox, [mut ann, mut bob]) = shared_file();
    bob.ok("fs_edit", editing("lib.py", "return 'ann'", "return 'ann' * 2"));
    assert_contains(&ann.call("git_diff", json!({"mine": true})).notices, "at line 2");
    ann.err("git_commit", json!({"message": "Work"}), "lib.py (by bob, someone outside), at line 2");
    assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
    ann.ok("git_commit", json!({"message": "Work", "adopt": ["bob"]}));
    assert_eq!(sandbox.git(&["diff", "--numstat"]), "1\t1\tlib.py\n");
}

#[test]
fn a_folder_leaves_out_what_a_person_and_another_agent_have_tangled() {
    let (sandbox, [mut ann, mut bob]) = shared_file();
    commit(&mut ann);
    bob.ok("fs_edit", editing("lib.py", "return 'person'", "return 'person' * 2"));
    append(&mut ann, "new.py", "new");
    ann.err("git_commit", json!({"message": "Work", "paths": ["lib.py"]}), "(by bob), at line 10");
    ann.ok("git_commit", json!({"message": "Work", "paths": ["."]}));
    assert_eq!(files_of_head(&sandbox), "A\tnew.py\n");
}

#[test]
fn what_a_person_has_staged_in_the_same_file_stays_staged() {
    let sandbox = repository(&[("lib.py", FUNCTIONS)]);
    let mut ann = sandbox.agent("ann");
    sandbox.write("lib.py", with_lines_of(&["person"]));
    sandbox.git(&["add", "lib.py"]);
    ann.ok("fs_edit", editing("lib.py", "return 1", "return 'ann'"));
    commit(&mut ann);
    assert_eq!(sandbox.git(&["show", "HEAD:lib.py"]), with_lines_of(&["ann"]));
    assert_eq!(sandbox.git(&["status", "--short"]), "M  lib.py\n");
}

#[test]
fn a_diff_of_own_lines_has_no_other_side() {
    let (_sandbox, [mut ann, _bob]) = shared_file();
    ann.err("git_diff", json!({"mine": true, "staged": true}), "Leave out");
    assert_contains(
        ann.ok("git_diff", json!({"mine": true, "stat": true, "path": "lib.py"}))["patch"].as_str().unwrap(),
        "1 insertion",
    );
}

#[test]
fn a_new_file_is_first_committed_by_its_creator() {
    let (sandbox, [mut ann, mut bob]) = shared_file();
    append(&mut ann, "new.py", "import os");
    append(&mut bob, "new.py", "one\ntwo\nthree");
    bob.err("git_commit", json!({"message": "Work"}), "new.py (by ann), a new file of theirs");
    commit(&mut ann);
    commit(&mut bob);
    assert_eq!(sandbox.git(&["show", "HEAD~:new.py"]), "import os\n");
}

#[test]
fn a_change_that_is_only_staged_stays_unless_the_caller_has_edited_on_from_it() {
    let sandbox = repository(&[("lib.py", FUNCTIONS)]);
    let mut ann = sandbox.agent("ann");
    let edit = ann.ok("fs_edit", editing("lib.py", "return 2", "return 'draft'"));
    sandbox.git(&["add", "lib.py"]);
    ann.ok("fs_undo", json!({"changeId": edit["changeId"]}));
    ann.ok("fs_edit", editing("lib.py", "return 1", "return 'ann'"));
    commit(&mut ann);
    assert_eq!(sandbox.git(&["status", "--short"]), "");

    sandbox.write("lib.py", with_lines_of(&["ann", "person"]));
    sh(&sandbox, "git add lib.py; git show HEAD:lib.py > lib.py");
    ann.ok("fs_edit", editing("lib.py", "return 2", "return 'bob'"));
    commit(&mut ann);
    assert_eq!(sandbox.git(&["show", ":lib.py"]), with_lines_of(&["ann", "bob", "person"]));
}

#[test]
fn a_share_may_be_an_empty_file() {
    let sandbox = repository(&[("f", "one\n")]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    append(&mut bob, "f", "bob");
    ann.ok("fs_edit", editing("f", "one\n", ""));
    commit(&mut ann);
    assert_eq!(sandbox.git(&["show", "HEAD:f"]), "");
    assert_eq!(commit(&mut bob)["uncommitted"], json!([]));
}
