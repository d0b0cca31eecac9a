//! Commits whose hooks stash, reformat, fail, linger or are interrupted.

use super::*;

#[test]
fn hooks_that_stash_disturb_nobody() {
    for (script, mine) in [(HIDES_BY_PATCH, "one\nann\n"), (HIDES_BY_STASH, "one\nann\nformatted\n")] {
        let sandbox = project();
        let [mut ann, mut bob] = busy(&sandbox);
        hook(&sandbox, "pre-commit", script);
        let committing = ann.send("git_commit", json!({"message": "Work"}));
        eventually("the hook has hidden the changes", || sandbox.path("../home/hidden").exists());
        check_others_work(&sandbox);
        append(&mut bob, "theirs.txt", "later");
        assert_eq!(sandbox.git(&["stash", "list"]), "");
        sandbox.write("../home/go", "");
        assert_eq!(ann.receive(committing).json()["files"], json!(["mine.txt", "new.txt"]));
        assert_eq!([sandbox.git(&["show", "HEAD:mine.txt"]), sandbox.read("mine.txt")], [mine; 2]);
        assert_eq!(sandbox.git(&["status", "--short"]), "M  staged.txt\n M theirs.txt\n?? draft.txt\n");
        assert_eq!(commit(&mut bob)["files"], json!(["draft.txt", "theirs.txt"]));
    }
}

#[test]
fn hooks_see_exactly_the_commit_on_the_real_branch() {
    let sandbox = project();
    let [mut ann, mut bob] = busy(&sandbox);
    append(&mut bob, "mine.txt", "bob");
    let look = "git branch --show-current; git log --format=%s; git status --short; cat mine.txt";
    hook(&sandbox, "pre-commit", &format!("({look}; echo $GIT_AUTHOR_EMAIL) > ~/before; git add -A"));
    hook(&sandbox, "prepare-commit-msg", r#"echo "by $2" >> "$1""#);
    sandbox.write_program(".git/hooks/commit-msg", r#"printf '\nChecked\n' >> "$1""#);
    hook(&sandbox, "post-commit", &format!("({look}) > ~/after"));
    assert_eq!(commit(&mut ann)["files"], json!(["mine.txt", "new.txt"]));
    assert_eq!(sandbox.read("../home/before"), "main\nFirst\nM  mine.txt\nA  new.txt\none\nann\ntest@example.com\n");
    assert_eq!(sandbox.read("../home/after"), "main\nWork by message\nFirst\none\nann\n");
    assert_eq!(sandbox.git(&["log", "-1", "--format=%B"]), "Work\nby message\n\nChecked\n\n");
}

#[test]
fn what_a_hook_reformats_is_merged_back_around_others_lines_even_if_it_fails() {
    let sandbox = repository(&[("f", "top\nmiddle\nend\n")]);
    let [mut ann, mut bob] = ["ann", "bob"].map(|name| sandbox.agent(name));
    ann.ok("fs_edit", editing("f", "top", "top\nann  one\nann  two"));
    bob.ok("fs_edit", editing("f", "ann  two", "bob  one\nann  two"));
    // It fails when it has had to mend a file, as the hooks of pre-commit do.
    hook(&sandbox, "pre-commit", "tr -s ' ' < f > ~/f; cat ~/f > f; git diff --quiet");
    ann.err("git_commit", json!({"message": "Work"}), "hook failed");
    assert_eq!(sandbox.read("f"), "top\nann one\nbob  one\nann two\nmiddle\nend\n");
    assert_eq!(ann.call("git_commit", json!({"message": "Work"})).notices, "");
    assert_eq!(sandbox.git(&["show", "HEAD:f"]), "top\nann one\nann two\nmiddle\nend\n");
    assert_eq!(ann.ok("git_status", json!({}))["owners"], json!({"f": ["bob"]}));

    bob.ok("fs_edit", editing("f", "end", "bob's end"));
    ann.ok("fs_edit", editing("f", "top", "ann's top"));
    hook(&sandbox, "pre-commit", "sed s/^end/END/ f > ~/f; cat ~/f > f; git add f");
    assert_contains(&ann.call("git_commit", json!({"message": "Work"})).notices, "Not merged back: f");
    assert!(sandbox.read("f").ends_with("bob's end\n"));
}

#[test]
fn a_hook_that_is_not_in_the_commit_runs_all_the_same_with_gits_variables() {
    let sandbox = project();
    let [mut ann, _bob] = busy(&sandbox);
    sandbox.write_program("checks/pre-commit", "#!/bin/sh\n. git-sh-setup\ndie refused\n");
    sandbox.git(&["config", "core.hooksPath", "checks"]);
    ann.err("git_commit", json!({"message": "Work"}), "hook failed.\nrefused");
}

#[test]
fn a_lone_agents_hooks_run_in_the_checkout() {
    let sandbox = project();
    let mut ann = sandbox.agent("ann");
    hook(&sandbox, "pre-commit", "pwd -P > ~/where; echo formatted >> mine.txt; git add mine.txt");
    for (strays, is_in_place) in [("true", true), ("echo note > notes.txt", false)] {
        sh(&sandbox, strays);
        append(&mut ann, "mine.txt", "ann");
        commit(&mut ann);
        assert_eq!(std::path::Path::new(sandbox.read("../home/where").trim()) == sandbox.path(""), is_in_place);
        assert_eq!(sandbox.git(&["status", "--short", "-uno"]), "");
    }
    assert_eq!(sandbox.read("mine.txt"), "one\nann\nformatted\nann\nformatted\n");
}

#[test]
fn an_agent_that_arrives_during_hooks_in_the_checkout_keeps_its_lines() {
    let sandbox = project();
    let mut ann = sandbox.agent("ann");
    append(&mut ann, "mine.txt", "ann");
    hook(&sandbox, "pre-commit", &format!("{WAITS}; git add -A"));
    let committing = commit_until_it_waits(&sandbox, &mut ann);
    append(&mut sandbox.agent("bob"), "mine.txt", "bob");
    sandbox.write("../home/go", "");
    ann.receive(committing).json();
    assert_eq!([sandbox.git(&["show", "HEAD:mine.txt"]), sandbox.read("mine.txt")], ["one\nann\n", "one\nann\nbob\n"]);
}

#[test]
fn commits_that_land_during_a_hook_neither_wait_nor_displace_it() {
    // The second pair of lines has no right order by the commits alone.
    for (old, new, merged) in [("one", "bob\none", "bob\none\nann\n"), ("ann", "ann\nbob", "one\nann\nbob\n")] {
        let sandbox = project();
        let [mut ann, mut bob] = busy(&sandbox);
        bob.ok("fs_edit", editing("mine.txt", old, new));
        hook(&sandbox, "pre-commit", WAITS);
        let committing = commit_until_it_waits(&sandbox, &mut ann);
        commit(&mut bob);
        sh(&sandbox, "git commit -qm Person; touch ~/go");
        assert_eq!(ann.receive(committing).json()["files"], json!(["mine.txt", "new.txt"]));
        assert_eq!(sandbox.git(&["log", "--format=%s"]), "Work\nPerson\nWork\nFirst\n");
        assert_eq!(sandbox.git(&["show", "HEAD:mine.txt"]), merged);
        assert_eq!(sandbox.git(&["status", "--short"]), "");
    }
}

#[test]
fn a_commit_does_not_follow_a_switch_of_branch() {
    let sandbox = project();
    let [mut ann, _bob] = busy(&sandbox);
    hook(&sandbox, "pre-commit", WAITS);
    let committing = commit_until_it_waits(&sandbox, &mut ann);
    sh(&sandbox, "git switch -qc release; touch ~/go");
    ann.receive(committing).err("the branch was switched");
    assert_eq!(sandbox.git(&["rev-list", "--all", "--count"]), "1\n");
}

#[test]
fn a_cancelled_commit_ends_its_hook_and_loses_nothing() {
    let sandbox = project();
    let [mut ann, _bob] = busy(&sandbox);
    hook(&sandbox, "pre-commit", &format!("trap 'touch ~/interrupted; exit 1' INT\n{HIDES_BY_STASH}"));
    let committing = ann.send("git_commit", json!({"message": "Work"}));
    eventually("the hook has hidden the changes", || sandbox.path("../home/hidden").exists());
    ann.cancel(committing);
    eventually("the hook is interrupted", || sandbox.path("../home/interrupted").exists());
    check_others_work(&sandbox);
    assert_eq!(sandbox.git(&["rev-list", "--count", "HEAD"]), "1\n");
    sh(&sandbox, "rm .git/hooks/pre-commit");
    assert_eq!(commit(&mut ann)["files"], json!(["mine.txt", "new.txt"]));
}

#[test]
fn a_hook_that_outlives_its_server_holds_nobody_up() {
    let sandbox = project();
    hook(&sandbox, "pre-commit", &format!("pwd >> ~/folders; {WAITS}"));
    let [mut ann, _bob] = busy(&sandbox);
    commit_until_it_waits(&sandbox, &mut ann);
    sandbox.kill_server();
    assert!(!has_leftovers(&sandbox));
    assert_eq!(commit(&mut sandbox.agent("ann"))["files"], json!(["mine.txt", "new.txt"]));
    sandbox.write("../home/go", "");
    check_others_work(&sandbox);
    let folders = sandbox.read("../home/folders");
    assert_ne!(folders.lines().next(), folders.lines().last());
}

#[test]
fn a_first_commit_has_the_callers_environment_and_what_hooks_generate() {
    let sandbox = Sandbox::new();
    sh(&sandbox, "git init -q");
    hook(&sandbox, "pre-commit", "echo $FLAVOUR > generated; git add generated");
    let mut first = sandbox.agent("first");
    first.ok("git_status", json!({}));
    let mut command = sandbox.command(&["run", "--workspace"]);
    let mut agent = Client::start(command.env("GIT_AUTHOR_NAME", "Zoë").env("FLAVOUR", "mint"));
    append(&mut agent, "a", "one");
    let message = "--amend $(touch x) `y`\n\n# Heading\nBody";
    assert_eq!(agent.ok("git_commit", json!({"message": message}))["files"], json!(["a", "generated"]));
    assert_eq!(sandbox.git(&["log", "--format=%an %B"]).trim(), format!("Zoë {message}"));
    assert_eq!(sandbox.git(&["show", "HEAD:generated"]), "mint\n");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_hook_that_kills_its_process_group_leaves_no_lock() {
    let sandbox = project();
    let mut client = sandbox.client();
    append(&mut client, "mine.txt", "mine");
    hook(&sandbox, "pre-commit", "rm \"$GIT_INDEX_FILE\"; kill -s KILL 0");
    client.err("git_commit", json!({"message": "Work"}), "Nothing was committed");
    assert!(!has_leftovers(&sandbox));
    assert_eq!(sandbox.git(&["status", "--short"]), " M mine.txt\n");
}

#[test]
fn a_hooks_output_is_cleaned_and_masked() {
    let sandbox = project();
    let mut client = sandbox.client();
    append(&mut client, "mine.txt", "mine");
    sandbox.write_all(&[(".env", "API_KEY=sk-abcdefghijklmnop\n"), (".git/info/exclude", ".env\n"), ("stray", "")]);
    let script = r#". ./.env; seq 50000; printf '\033[31mbad key\033[0m %s in %s\n' "$API_KEY" "$PWD/x"; exit 1"#;
    hook(&sandbox, "pre-commit", script);
    let printed = format!("\n50000\nbad key *** in {}", sandbox.path("x").display());
    assert_contains(&client.err("git_commit", json!({"message": "Work"}), &printed), "bytes omitted");
}

#[test]
fn a_file_that_is_back_at_heads_content_is_nothing_to_commit() {
    let sandbox = project();
    let mut client = sandbox.client();
    append(&mut client, "mine.txt", "mine");
    sh(&sandbox, "git add mine.txt; echo one > mine.txt");
    let refusal = client.call("git_commit", json!({"message": "Work", "paths": ["mine.txt"]}));
    assert_contains(&refusal.notices, "were taken away");
    refusal.err("those files are as HEAD has them");
}

#[test]
fn the_checkout_follows_what_hooks_make_of_a_commit() {
    for (setup, staged) in [("true", ""), ("echo person >> staged.txt; git add staged.txt", "M  staged.txt\n")] {
        let sandbox = project();
        let mut client = sandbox.client();
        append(&mut client, "mine.txt", "mine");
        append(&mut client, "new.txt", "kept out");
        hook(&sandbox, "pre-commit", "git reset -q -- new.txt");
        let bump = "[ ! -e version ] || exit 0; echo 2 > version; git add version; git commit -qm Bump version";
        hook(&sandbox, "post-commit", bump);
        sh(&sandbox, setup);
        commit(&mut client);
        assert_eq!(files_of_head(&sandbox), "A\tversion\n");
        assert_eq!(sandbox.git(&["status", "--short"]), format!("{staged}?? new.txt\n"));
        assert!(!has_leftovers(&sandbox));
    }
}

#[test]
fn a_hook_that_runs_git_in_another_repository_leaves_this_one_whole() {
    let sandbox = project();
    sh(&sandbox, "echo person >> staged.txt; git add staged.txt");
    hook(&sandbox, "pre-commit", "git init -q ~/site; cd ~/site; echo x > page; git add -A; git commit -qm Page");
    let mut client = sandbox.client();
    append(&mut client, "mine.txt", "mine");
    commit(&mut client);
    assert_eq!(sandbox.git(&["log", "--format=%s"]), "Work\nFirst\n");
    assert_eq!(sandbox.git(&["status", "--short"]), "M  staged.txt\n");
}
