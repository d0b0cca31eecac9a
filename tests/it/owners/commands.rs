use super::*;
use crate::support::merged;

const FORMAT: &str = r#"sed -i 's/  */ /g; s/'"'"'/"/g' *.py"#;

#[test]
fn edit_format_commit_works_beside_a_colleague_and_a_person() {
    for is_shared in [true, false] {
        let sandbox = repository(&[("a.py", "a  = 1\n"), ("b.py", "b  = 1\n"), ("notes", "")]);
        sandbox.write("notes", "a person is at work\n");
        let (mut ann, mut bob) =
            (if is_shared { sandbox.agent("ann") } else { sandbox.client() }, sandbox.agent("bob"));
        ann.ok("fs_edit", editing("a.py", "1\n", "1\nprint(  'ann')\n"));
        bob.ok("fs_edit", editing("b.py", "1\n", "1\nprint(  'bob')\n"));
        if !is_shared {
            sandbox.succeed(&["stop"]);
        }
        let formatted = script(&sandbox, &mut ann, FORMAT);
        assert_eq!((&formatted.json()["changed"], formatted.notices.as_str()), (&json!(["a.py", "b.py"]), ""));
        assert_eq!(commit(&mut ann).json()["files"], json!(["a.py"]));
        let second = commit(&mut sandbox.agent("bob"));
        assert_eq!((&second.json()["files"], second.notices.as_str()), (&json!(["b.py"]), ""));
        assert_eq!(sandbox.git(&["show", "HEAD:b.py"]), "b = 1\nprint( \"bob\")\n");
    }
}

#[test]
fn a_file_may_be_rewritten_after_ones_own_formatter_but_not_after_a_colleagues_command() {
    let sandbox = repository(&[("a.py", "")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_write", writing("a.py", "a  = 1\n"));
    script(&sandbox, &mut ann, FORMAT);
    ann.ok("fs_write", writing("a.py", "a = 2\n"));
    bob.printed("echo 'b = 3' >> a.py");
    ann.err("fs_write", writing("a.py", "a = 4\n"), "+b = 3");
    ann.printed("git diff");
    ann.ok("fs_write", writing("a.py", "a = 4\nb = 3\n"));
}

#[test]
fn what_a_line_visibly_writes_is_the_agents_and_the_rest_only_likely() {
    let sandbox = repository(&[("old", "one\n"), ("lock", "1\n"), ("edited", "one\n")]);
    let mut ann = sandbox.agent("ann");
    ann.printed("echo new > made && mv old renamed");
    ann.ok("fs_edit", editing("edited", "one", "two"));
    script(&sandbox, &mut ann, "echo 2 > lock; echo generated >> edited");
    assert_eq!(owners(&mut ann), json!({"edited": ["ann"], "made": ["ann"], "old": ["ann"], "renamed": ["ann"]}));
    assert_contains(&commit(&mut ann).err("repeat the call"), "`adopt` names the files: lock.");
    let done = commit(&mut ann).json();
    assert_eq!(
        [&done["files"], &done["uncommitted"]],
        [&json!(["edited", "made", "old", "renamed"]), &json!(["lock"])]
    );
    assert_eq!(ann.ok("git_commit", json!({"message": "Lock", "adopt": ["lock"]}))["uncommitted"], json!([]));
}

#[test]
fn after_a_persons_save_a_command_proves_nothing() {
    let sandbox = repository(&[("f", "one\n"), ("notes", "")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "two"));
    sandbox.write("notes", "typed\n");
    script(&sandbox, &mut ann, "echo 'perhaps typed too' >> f");
    assert_eq!(owners(&mut ann), json!({"f": ["ann", "outside"]}));
}

#[test]
fn a_commands_change_is_undone_and_later_ones_stay() {
    let sandbox = repository(&[("f", "one\ntwo\n"), ("d/gone", "committed\n")]);
    let mut ann = sandbox.agent("ann");
    assert_eq!(ann.ok("shell_raw", json!({"command": "true"})).get("changed"), None);
    let run = script(&sandbox, &mut ann, "sed -i s/one/ONE/ f; rm -r d; echo made > new").json();
    assert_eq!(run["changed"], json!(["d/gone", "f", "new"]));
    ann.ok("fs_edit", editing("f", "two", "TWO"));
    assert_eq!(ann.ok("fs_undo", json!({"changeId": run["changeId"]}))["restored"], run["changed"]);
    assert_eq!([sandbox.read("f"), sandbox.read("d/gone")], ["one\nTWO\n", "committed\n"]);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_command_that_is_recorded_in_parts_is_undone_as_one() {
    let sandbox = repository(&[("f", "one\ntwo\nthree\n"), (".gitignore", "go\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    let line = "sed -i s/one/1/ f; until [ -e go ]; do sleep 0.02; done; sed -i s/three/3/ f";
    let job = ann.ok("shell_raw", json!({"command": line, "wait": 0}));
    crate::support::eventually("the first part is done", || sandbox.read("f").starts_with('1'));
    bob.ok("fs_edit", editing("f", "two", "bob"));
    sandbox.write("go", "");
    let done = ann.ok("shell_bg_status", json!({"jobId": job["jobId"], "wait": 80}));
    ann.ok("fs_undo", json!({"changeId": done["changeId"]}));
    assert_eq!(sandbox.read("f"), "one\nbob\nthree\n");
    assert_eq!(owners(&mut ann), json!({"f": ["bob"]}));
}

#[test]
fn a_rename_by_a_command_takes_the_owners_along() {
    let sandbox = repository(&[("f", "one\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_write", writing("draft", "by ann\n"));
    assert_eq!(script(&sandbox, &mut bob, "mv draft final").notices, "");
    assert_eq!(owners(&mut ann), json!({"final": ["ann"]}));
}

#[test]
fn secret_and_very_large_files_are_recorded_with_no_content() {
    let sandbox = repository(&[("f", "")]);
    let mut ann = sandbox.agent("ann");
    let run = script(&sandbox, &mut ann, "echo TOKEN=hunter2hunter2 > .env; yes | head -c 9000000 > large").json();
    assert_eq!(run["changed"], json!([".env", "large"]));
    sandbox.succeed(&["stop"]);
    let files = ignore::WalkBuilder::new(&sandbox.state).standard_filters(false).build().flatten();
    let stored: Vec<u8> = files.filter_map(|file| std::fs::read(file.path()).ok()).flatten().collect();
    assert!(stored.len() < 1_000_000 && !String::from_utf8_lossy(&stored).contains("hunter2"));
}

#[test]
fn a_deleted_file_comes_back_after_git_has_pruned_it() {
    let sandbox = repository(&[("f", "committed\n")]);
    let mut ann = sandbox.agent("ann");
    let run = script(&sandbox, &mut ann, "rm f").json();
    for command in ["commit -qa --amend -m rewritten", "reflog expire --expire=now --all", "gc -q --prune=now"] {
        sandbox.git(&Vec::from_iter(command.split(' ')));
    }
    ann.ok("fs_undo", json!({"changeId": run["changeId"]}));
    assert_eq!(sandbox.read("f"), "committed\n");
}

#[test]
fn owners_follow_a_folder_that_a_person_moves_and_a_file_that_is_renamed_and_edited() {
    let sandbox = repository(&[("f", "one\ntwo\nthree\nfour\n")]);
    let (mut ann, mut bob) = (sandbox.client(), sandbox.client());
    for (path, content) in [("d/empty", ""), ("d/x", "same\n")] {
        ann.ok("fs_write", merged(writing(path, content), json!({"agent": "ann"})));
    }
    bob.ok("fs_write", merged(writing("d/y", "same\n"), json!({"agent": "bob"})));
    std::fs::rename(sandbox.path("d"), sandbox.path("e")).unwrap();
    assert_eq!(owners(&mut ann), json!({"e/empty": ["ann"], "e/x": ["ann"], "e/y": ["bob"]}));

    bob.ok("fs_edit", merged(editing("f", "one", "by bob"), json!({"agent": "bob"})));
    let run = ann.call("shell_raw", json!({"command": "mv f g && sed -i s/four/4/ g", "agent": "ann"}));
    assert_eq!((run.notices.as_str(), &owners(&mut ann)["g"]), ("", &json!(["ann", "bob"])));
}

#[test]
fn a_command_that_names_the_file_is_its_maker_while_a_colleagues_runs() {
    let sandbox = repository(&[("a.py", "top\n"), (".gitignore", "go\nstarted\n")]);
    let (mut ann, mut bob) = (sandbox.agent("ann"), sandbox.agent("bob"));
    ann.ok("fs_edit", editing("a.py", "top", "import os\ntop\nend"));
    let job = start_waiting(&sandbox, &mut bob);
    sandbox.write("../fix", "sed -i /import/d $1");
    assert_eq!(ann.call("shell_raw", json!({"command": "sh ../fix a.py"})).notices, "");
    let done = finish_waiting(&sandbox, &mut bob, &job);
    assert_eq!((done.json().get("changed"), done.notices.as_str()), (None, ""));
}

#[test]
fn a_persons_checkout_during_an_agents_own_command_is_told() {
    let sandbox = repository(&[("f", "one\n"), (".gitignore", "go\nstarted\n")]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("f", "one", "by ann"));
    let job = start_waiting(&sandbox, &mut ann);
    sandbox.git(&["checkout", "f"]);
    let told = finish_waiting(&sandbox, &mut ann, &job).notices;
    ann.ok("fs_undo", undo_in(&told));
    assert_eq!(sandbox.read("f"), "by ann\n");
}

fn start_waiting(sandbox: &Sandbox, client: &mut Client) -> Value {
    let job =
        client.ok("shell_raw", json!({"command": "touch started; until [ -e go ]; do sleep 0.02; done", "wait": 0}));
    crate::support::eventually("the command runs", || sandbox.path("started").exists());
    job
}

fn finish_waiting(sandbox: &Sandbox, client: &mut Client, job: &Value) -> Reply {
    sandbox.write("go", "");
    client.call("shell_bg_status", json!({"jobId": job["jobId"], "wait": 80}))
}

#[test]
fn an_agent_resolves_its_own_merge_unasked() {
    let sandbox = diverged();
    sandbox.write("notes", "a person is at work\n");
    let mut ann = sandbox.agent("ann");
    assert_eq!(ann.ok("shell_raw", json!({"command": "git merge other"}))["changed"], json!(["f"]));
    assert_eq!(ann.call("shell_raw", json!({"command": "git checkout --theirs f"})).notices, "");
    assert_eq!(sandbox.read("f"), "theirs\n");
}

#[test]
fn a_save_while_an_agents_git_command_runs_is_not_the_agents() {
    let sandbox = diverged();
    let mut ann = sandbox.agent("ann");
    sandbox.write("notes", "a person is at work\n");
    sandbox.write("../save", "echo typed > $1");
    ann.printed("git checkout other -- f && sh ../save first");
    ann.printed("git checkout other -- f && sh ../save second && git add second");
    assert_eq!(owners(&mut ann), json!({"f": ["ann"]}));
}

#[test]
fn a_file_that_a_script_in_the_line_edits_is_the_agents() {
    let sandbox = repository(&[("d/a.py", "one\n"), ("b.js", "one\n"), ("read.txt", "one\n"), ("a.py", "one\n")]);
    sandbox.write("notes", "a person is at work\n");
    sandbox.write("../save", "echo typed >> $1");
    let mut ann = sandbox.agent("ann");
    ann.printed("(cd d && python3 - <<'E'\nopen('a.py', 'a').write('two')\nE\n); sh ../save a.py");
    ann.printed(r#"node -e 'fs.writeFileSync("b.js", "two")'"#);
    ann.printed(r#"python3 -c 'print(open("read.txt").read())'; sh ../save read.txt"#);
    assert_eq!(owners(&mut ann), json!({"b.js": ["ann"], "d/a.py": ["ann"]}));
}

#[test]
fn a_private_server_does_not_take_another_servers_command_for_its_own() {
    let sandbox = repository(&[("f", "one\n"), (".gitignore", "go\nstarted\n")]);
    let (mut ann, mut bob) = (sandbox.client(), sandbox.client());
    ann.ok("fs_edit", editing("f", "one", "by ann"));
    let job = start_waiting(&sandbox, &mut bob);
    script(&sandbox, &mut ann, "echo 'perhaps by bob' >> f");
    assert_eq!(owners(&mut ann), json!({"f": ["outside", "test"]}));
    finish_waiting(&sandbox, &mut bob, &job);
}
