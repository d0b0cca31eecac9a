//! `git_merge`, in both directions.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{add_worktree, agent_in, edit, write};
use crate::git::commit::{WAITS, hook};
use crate::support::{Client, Sandbox, assert_contains, eventually, rounds, succeed};

const LINES: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\n";

/// A repository with a worktree on the branch `side`, in which `ann` works.
fn with_side(check: &str) -> (Sandbox, Client) {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"commands": {"check": check}}}}));
    sandbox.write_all(&[("a.txt", LINES), ("b.txt", LINES), (".gitignore", "*.local\n")]);
    sandbox.commit_all("First");
    let ann = agent_in(&sandbox, add_worktree(&sandbox, "../side"), "ann");
    (sandbox, ann)
}

#[track_caller]
fn sh(sandbox: &Sandbox, script: &str) -> String {
    succeed(sandbox.program("sh").args(["-ec", script]))
}

fn tip(sandbox: &Sandbox, name: &str) -> String {
    sandbox.git(&["rev-parse", name]).trim().into()
}

fn status(sandbox: &Sandbox, folder: &str) -> String {
    sandbox.git(&["-C", folder, "--no-optional-locks", "status", "--porcelain"])
}

fn commit_edit(agent: &mut Client, path: &str, old: &str, new: &str) {
    agent.ok("fs_edit", edit(path, old, new));
    agent.ok("git_commit", json!({"message": new}));
}

fn land(agent: &mut Client) -> Value {
    agent.ok("git_merge", json!({}))
}

fn wait_until_it_waits(sandbox: &Sandbox) {
    eventually("the merge waits", || sandbox.path("../home/waiting").exists());
}

#[test]
fn a_landing_keeps_uncommitted_lines_with_their_owners() {
    let (sandbox, mut ann) = with_side("true");
    let mut bob = sandbox.agent("bob");
    commit_edit(&mut ann, "a.txt", "one", "ann");
    commit_edit(&mut bob, "b.txt", "one", "committed");
    bob.ok("fs_edit", edit("a.txt", "two", "bob"));
    ann.ok("fs_edit", edit("b.txt", "seven", "later"));
    sh(&sandbox, "sed -i s/seven/person/ a.txt; echo x > staged; git add staged");
    let [main, side] = ["main", "side"].map(|name| tip(&sandbox, name));

    let reply = ann.call("git_merge", json!({}));
    assert_eq!(reply.json(), json!({"hash": tip(&sandbox, "main"), "branch": "main"}));
    assert_contains(&reply.notices, "Not landed, being uncommitted: b.txt");
    assert_eq!(
        sandbox.git(&["log", "-1", "--format=%P %s", "side"]),
        format!("{main} {side} Merge branch 'side' into main\n")
    );
    assert_eq!(sandbox.read("a.txt"), "ann\nbob\nthree\nfour\nfive\nsix\nperson\n");
    assert_eq!(sandbox.read("../side/b.txt"), LINES.replace("one", "committed").replace("seven", "later"));
    assert_eq!([status(&sandbox, "."), status(&sandbox, "../side")], [" M a.txt\nA  staged\n", " M b.txt\n"]);
    assert_eq!(sandbox.git(&["stash", "list"]), "");

    let seen = bob.call("git_status", json!({}));
    assert_eq!((&seen.json()["owners"], &*seen.notices), (&json!({"a.txt": ["bob", "outside"]}), ""));
    assert_eq!(ann.ok("git_status", json!({}))["owners"], json!({"b.txt": ["ann"]}));
    bob.ok("git_commit", json!({"message": "Mine"}));
    assert_eq!(sandbox.git(&["show", "HEAD:a.txt"]), LINES.replace("one", "ann").replace("two", "bob"));
}

#[test]
fn random_landings_leave_each_colleague_just_their_own_lines() {
    for seed in 0..rounds(2) as u64 {
        let (sandbox, mut ann) = with_side("true");
        let (mut random, mut colleagues) =
            (fastrand::Rng::with_seed(seed), ["bob", "cy"].map(|name| sandbox.agent(name)));
        let mut places = Vec::from_iter((0..12).map(|place| format!("line {place};\n")));
        let (mut working, mut committed) = (places.concat(), places.concat());
        sandbox.write("c.txt", &working);
        sh(&sandbox, "git add c.txt; git commit -qm Lines; git -C ../side merge -q main");
        random.shuffle(&mut places);
        let mut own_changes = [Vec::new(), Vec::new()];
        for (step, old) in places.into_iter().enumerate() {
            let word = String::from_iter((0..9).map(|_| random.lowercase()));
            let new = [format!("{word}\n"), format!("{word}\nand {word}\n"), String::new()][random.usize(..3)].clone();
            working = working.replace(&old, &new);
            if step % 3 == 2 {
                ann.ok("fs_edit", edit("c.txt", &old, &new));
                ann.ok("git_commit", json!({"message": "Work"}));
                land(&mut ann);
                committed = committed.replace(&old, &new);
            } else {
                assert_eq!(
                    colleagues[step % 3].call("fs_edit", edit("c.txt", &old, &new)).notices.matches("lost").count(),
                    0
                );
                own_changes[step % 3].push((old, new));
            }
            assert_eq!(sandbox.read("c.txt"), working, "seed {seed}, step {step}");
        }
        assert_eq!(colleagues[0].ok("git_status", json!({}))["owners"], json!({"c.txt": ["bob", "cy"]}), "seed {seed}");
        for (colleague, changes) in colleagues.iter_mut().zip(own_changes) {
            committed = changes.iter().fold(committed, |text, (old, new)| text.replace(old, new));
            colleague.ok("git_commit", json!({"message": "Mine"}));
            let set = |text: &str| BTreeSet::from_iter(text.lines().map(String::from));
            assert_eq!(set(&sandbox.git(&["show", "HEAD:c.txt"])), set(&committed), "seed {seed}");
        }
    }
}

#[test]
fn a_conflict_over_a_deleted_file_is_resolved_in_each_format() {
    for format in ["", "--ref-format=reftable --object-format=sha256"] {
        let sandbox = Sandbox::with_files(&[("ours", LINES), ("theirs", LINES)]);
        sh(&sandbox, &format!("git init -q {format}; git add .; git commit -qm First"));
        let mut ann = agent_in(&sandbox, add_worktree(&sandbox, "../side"), "ann");
        sh(
            &sandbox,
            "rm ours; echo x >> theirs; git commit -qam Main; cd ../side; rm theirs; echo x >> ours; git commit -qam Side",
        );
        assert_eq!(land(&mut ann), json!({"conflicts": ["ours", "theirs"]}));
        assert_eq!(status(&sandbox, "../side"), "UD ours\nDU theirs\n");
        ann.ok("fs_delete", json!({"path": "theirs"}));
        ann.ok("git_commit", json!({"message": "Merge"}));
        land(&mut ann);
        assert_eq!([sandbox.git(&["ls-files"]), status(&sandbox, ".")], ["ours\n", ""]);
    }
}

#[test]
fn a_merge_makes_the_files_that_a_checkout_would() {
    let (sandbox, mut ann) = with_side("true");
    sh(
        &sandbox,
        "git config filter.up.clean 'tr a-z A-Z'; git config filter.up.smudge 'tr A-Z a-z'
         mkdir folder; echo x | tee folder/x file run gone; git add .; git commit -qm More
         cd ../side; git merge -q main; git rm -qr folder file gone; git mv b.txt 'é \"moved\"'; chmod +x run
         echo x > folder; mkdir file; echo x > file/x; ln -s a.txt link; echo abc > f.up; printf 'a\\r\\n' > f.dos
         echo '*.up filter=up\n*.dos text eol=crlf' > .gitattributes; git add .
         mkdir module; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; git commit -qm Kinds",
    );
    assert_contains(&ann.call("git_merge", json!({})).notices, "git submodule update");
    assert_eq!([tip(&sandbox, "main"), status(&sandbox, ".")], [tip(&sandbox, "side"), String::new()]);
    sh(&sandbox, "diff -r -x .git . ../side; test -x run; test -L link");
    assert_contains(&ann.call("git_merge", json!({})).notices, "had all of your commits already");
}

#[test]
fn a_sparse_checkout_stays_sparse() {
    let (sandbox, mut ann) = with_side("true");
    sh(
        &sandbox,
        "mkdir far near; echo x | tee far/x near/x; git add .; git commit -qm More; git sparse-checkout set near
         cd ../side; git merge -q main; echo y | tee far/x far/new near/x; git add .; git commit -qm Both",
    );
    land(&mut ann);
    assert_eq!([sandbox.read("near/x"), status(&sandbox, ".")], ["y\n", ""]);
    assert!(!sandbox.path("far").exists());
}

#[test]
fn work_that_is_in_the_way_refuses_a_landing() {
    let (sandbox, mut ann) = with_side("true");
    let mut bob = sandbox.agent("bob");
    sh(
        &sandbox,
        "cd ../side; sed -i s/one/ann/ a.txt; echo x | tee new x.local; git rm -q b.txt; git add -f .; git commit -qm Work",
    );
    sh(&sandbox, "git commit -q --allow-empty -m Diverged");
    let mut refused = |cause: &str| {
        let state = || sh(&sandbox, "git rev-parse main side; git diff HEAD; git diff --cached; grep -r . * | cksum");
        let before = state();
        ann.err("git_merge", json!({}), cause);
        assert_eq!(state(), before, "{cause}");
    };

    bob.ok("fs_edit", edit("a.txt", "one", "bob"));
    refused("a.txt, of `bob`");
    bob.ok("fs_undo", json!({}));
    bob.ok("workspace_lease", json!({"paths": ["*.txt"]}));
    refused("lease of agent `bob`");
    bob.ok("workspace_lease", json!({"release": true}));
    for (step, cause) in [
        ("echo more >> b.txt", "b.txt, of `outside`"),
        ("rm a.txt", "a.txt"),
        ("echo mine > new", "new"),
        ("mkdir new; echo mine > new/y.local", "new"),
        ("echo mine > x.local", "x.local"),
        ("echo mine > a.txt; git add a.txt; git restore -s HEAD a.txt", "other staged changes"),
        ("git checkout -q --detach", "on no branch"),
        ("git merge -q --no-commit side", "a merge is under way"),
    ] {
        sh(&sandbox, step);
        refused(cause);
        sh(&sandbox, "git checkout -qf main; git clean -qfdx");
    }
    assert_eq!(land(&mut ann)["hash"], tip(&sandbox, "main"));
}

#[test]
fn a_conflict_is_resolved_in_the_worktree_and_then_lands() {
    let (sandbox, mut ann) = with_side("true");
    commit_edit(&mut ann, "a.txt", "one", "ann");
    sh(&sandbox, "sed -i s/one/main/ a.txt b.txt; git commit -qam Main");
    let main = tip(&sandbox, "main");

    ann.ok("fs_edit", edit("b.txt", "seven", "later"));
    ann.err("git_merge", json!({}), "b.txt, of `ann`");
    ann.ok("git_commit", json!({"message": "Later"}));
    assert_eq!(land(&mut ann), json!({"conflicts": ["a.txt"]}));
    assert_eq!([tip(&sandbox, "main"), status(&sandbox, ".")], [&*main, ""]);
    assert_eq!(status(&sandbox, "../side"), "UU a.txt\nM  b.txt\n");
    ann.err("git_merge", json!({}), "a merge is under way");
    sh(&sandbox, "cd ../side; git merge --abort");
    assert_eq!(status(&sandbox, "../side"), "");

    land(&mut ann);
    assert_contains(ann.call("fs_read", json!({"path": "a.txt"})).ok(), "<<<<<<< HEAD");
    ann.ok("fs_write", write("a.txt", "both\n"));
    let concluded = ann.ok("git_commit", json!({"message": "Merge"}))["hash"].take();
    assert_eq!(land(&mut ann), json!({"hash": concluded, "branch": "main"}));
    assert_eq!([tip(&sandbox, "main^2"), sandbox.read("a.txt")], [&*main, "both\n"]);
    assert_eq!(sandbox.read("b.txt"), LINES.replace("one", "main").replace("seven", "later"));
}

#[test]
fn a_shared_checkout_follows_another_branch() {
    let (sandbox, mut ann) = with_side("true");
    let [mut bob, mut cy] = ["bob", "cy"].map(|name| sandbox.agent(name));
    commit_edit(&mut ann, "a.txt", "one", "ann");
    cy.ok("fs_edit", edit("a.txt", "seven", "cy"));
    assert_eq!(bob.ok("git_merge", json!({"from": "side"})), json!({"hash": tip(&sandbox, "side"), "branch": "main"}));
    assert_eq!(sandbox.read("a.txt"), LINES.replace("one", "ann").replace("seven", "cy"));
    assert_eq!(bob.ok("git_status", json!({}))["owners"], json!({"a.txt": ["cy"]}));
    assert_contains(&bob.call("git_merge", json!({"from": "side"})).notices, "Already up to date");

    // A conflict in a file that a colleague is changing is resolved apart, as the refusal says.
    commit_edit(&mut ann, "a.txt", "four", "theirs");
    commit_edit(&mut bob, "a.txt", "four", "ours");
    assert_contains(&bob.err("git_merge", json!({"from": "side"}), "a.txt, of `cy`"), "git_worktree");
    bob.ok("git_worktree", json!({"branch": "resolving"}));
    assert_eq!(bob.ok("git_merge", json!({"from": "side"})), json!({"conflicts": ["a.txt"]}));
    let resolved = LINES.replace("one", "ann").replace("four", "both");
    bob.ok("fs_read", json!({"path": "a.txt"}));
    bob.ok("fs_write", write("a.txt", &resolved));
    bob.ok("git_commit", json!({"message": "Merge"}));
    land(&mut bob);
    assert_eq!(sandbox.read("a.txt"), resolved.replace("seven", "cy"));

    // Any other is resolved in place.
    bob.ok("git_worktree", json!({"branch": "main"}));
    commit_edit(&mut ann, "b.txt", "one", "theirs");
    commit_edit(&mut bob, "b.txt", "one", "ours");
    assert_eq!(bob.ok("git_merge", json!({"from": "side"})), json!({"conflicts": ["b.txt"]}));
    cy.err("git_commit", json!({"message": "Mine"}), "a merge is under way");
    bob.ok("fs_read", json!({"path": "b.txt"}));
    bob.ok("fs_write", write("b.txt", "both\n"));
    bob.ok("git_commit", json!({"message": "Merge"}));
    assert_eq!([tip(&sandbox, "main^2"), status(&sandbox, ".")], [&*tip(&sandbox, "side"), " M a.txt\n"]);
    assert_eq!(cy.ok("git_status", json!({}))["owners"], json!({"a.txt": ["cy"]}));
}

#[test]
fn verify_judges_exactly_the_result() {
    let (sandbox, mut ann) = with_side("cat a.txt b.txt; ! grep -q broken a.txt b.txt");
    let verify = json!({"verify": "check"});
    commit_edit(&mut ann, "a.txt", "one", "ann");
    sh(&sandbox, "sed -i s/one/broken/ b.txt; git commit -qam Broken");
    let main = tip(&sandbox, "main");
    assert_contains(&ann.err("git_merge", verify.clone(), "`verify` failed"), "broken");
    assert_eq!([tip(&sandbox, "main"), tip(&sandbox, "side^")], [&*main, &*main]);

    ann.ok("fs_edit", edit("b.txt", "broken", "mended"));
    ann.err("git_merge", verify.clone(), "`verify` failed");
    sandbox.agent("bob").err("git_merge", json!({"from": "side", "verify": "check"}), "`verify` failed");
    assert_eq!(tip(&sandbox, "main"), main);

    ann.ok("git_commit", json!({"message": "Mend"}));
    ann.ok("fs_edit", edit("a.txt", "two", "broken"));
    assert_eq!(ann.ok("git_merge", verify)["hash"], tip(&sandbox, "main"));
    ann.err("git_merge", json!({"verify": "nope"}), "check");
}

#[test]
fn a_commit_that_comes_between_is_merged_and_verified_too() {
    let (sandbox, mut ann) = with_side(&format!("head -qn1 a.txt b.txt >> ~/verified; {WAITS}"));
    commit_edit(&mut ann, "a.txt", "one", "ann");
    let landing = ann.send("git_merge", json!({"verify": "check"}));
    wait_until_it_waits(&sandbox);
    commit_edit(&mut sandbox.agent("bob"), "b.txt", "one", "bob");
    sandbox.write("../home/go", "");
    assert_eq!(ann.receive(landing).json()["hash"], tip(&sandbox, "main"));
    assert_eq!(sandbox.read("../home/verified"), "ann\none\nann\nbob\n");
    assert_eq!(status(&sandbox, "."), "");
}

#[test]
fn landings_that_race_go_one_at_a_time_and_all_arrive() {
    let (sandbox, _) = with_side("mkdir ~/busy && sleep 0.1 && rmdir ~/busy");
    let mut bob = sandbox.agent("bob");
    bob.ok("fs_edit", edit("a.txt", "two", "TWO"));
    let words = ["one", "three", "five", "seven"];
    let mut agents = words.map(|word| {
        let folder = add_worktree(&sandbox, &format!("../{word}"));
        // One has a server of its own.
        let private = || Client::start(sandbox.command(&["run"]).current_dir(&folder));
        let mut agent = if word == "five" { private() } else { agent_in(&sandbox, &folder, word) };
        commit_edit(&mut agent, "a.txt", word, &word.to_uppercase());
        agent
    });
    let landings = agents.each_mut().map(|agent| agent.send("git_merge", json!({"verify": "check"})));
    commit_edit(&mut sandbox.agent("cy"), "b.txt", "one", "cy");
    agents.iter_mut().zip(landings).for_each(|(agent, id)| _ = agent.receive(id).json());
    assert_eq!(sandbox.git(&["show", "main:a.txt"]), "ONE\ntwo\nTHREE\nfour\nFIVE\nsix\nSEVEN\n");
    assert_eq!(
        [sandbox.read("a.txt"), status(&sandbox, ".")],
        ["ONE\nTWO\nTHREE\nfour\nFIVE\nsix\nSEVEN\n", " M a.txt\n"]
    );
    assert_eq!(bob.ok("git_status", json!({}))["owners"], json!({"a.txt": ["bob"]}));
}

/// `ann` has a commit to land, on a file that `bob` is changing.
fn about_to_land() -> (Sandbox, Client) {
    let (sandbox, ann) = with_side("true");
    sh(
        &sandbox,
        "cd ../side; sed -i 's/one/one\\nann/' a.txt b.txt; echo x > new.slow; git add .; git commit -qm Work",
    );
    sandbox.agent("bob").ok("fs_edit", edit("a.txt", "two", "bob"));
    (sandbox, ann)
}

#[track_caller]
fn assert_landed(sandbox: &Sandbox) {
    assert_eq!([tip(sandbox, "main"), status(sandbox, ".")], [&*tip(sandbox, "side"), " M a.txt\n"]);
    assert_eq!(sandbox.read("a.txt"), LINES.replace("two", "ann\nbob"));
    assert_eq!(sandbox.agent("bob").ok("git_status", json!({}))["owners"], json!({"a.txt": ["bob"]}));
}

#[test]
fn a_landing_that_fails_half_way_is_taken_back() {
    let (sandbox, mut ann) = about_to_land();
    let mut fails = |cause| {
        ann.err("git_merge", json!({}), cause);
        assert_eq!([sandbox.read("a.txt"), status(&sandbox, ".")], [&*LINES.replace("two", "bob"), " M a.txt\n"]);
    };
    sh(
        &sandbox,
        "git config filter.f.clean cat; git config filter.f.smudge 'echo offline >&2; false'; git config filter.f.required true",
    );
    sandbox.write(".git/info/attributes", "*.slow filter=f\n");
    fails("offline");
    sandbox.write(".git/info/attributes", "");
    hook(&sandbox, "reference-transaction", "echo frozen >&2; false");
    fails("frozen");
    hook(&sandbox, "reference-transaction", "");
    land(&mut ann);
    assert_landed(&sandbox);
}

#[test]
fn a_landing_whose_server_is_killed_loses_nothing_and_can_be_repeated() {
    // While git writes the files, and when only the branch is left to move, which it then does or does not.
    for (setup, ending) in [("filter", "cat"), ("hook", "true"), ("hook", "false")] {
        let (sandbox, mut ann) = about_to_land();
        let waits = format!("if [ ! -e ~/go ]; then {WAITS}; trap 'touch ~/ended' EXIT; {ending}; exit; fi");
        if setup == "hook" {
            hook(&sandbox, "reference-transaction", &waits);
        } else {
            sandbox.git(&["config", "filter.f.smudge", &format!("{waits}; cat")]);
            sandbox.write(".git/info/attributes", "*.slow filter=f\n");
        }
        ann.send("git_merge", json!({}));
        wait_until_it_waits(&sandbox);
        sandbox.kill_server();
        drop(ann);
        sandbox.write("../home/go", "");
        let is_there = |path: &str| sandbox.path(path).exists();
        eventually("git has ended", || {
            is_there("../home/ended") && is_there("new.slow") && !is_there(".git/refs/heads/main.lock")
        });
        assert_contains(&sandbox.read("a.txt"), "bob");
        land(&mut agent_in(&sandbox, "../side", "ann"));
        assert_landed(&sandbox);
    }
}

#[test]
fn a_merge_commit_goes_through_hooks_and_is_signed() {
    let (sandbox, mut ann) = with_side("true");
    commit_edit(&mut ann, "a.txt", "one", "ann");
    sandbox.write_program(
        "../home/signer",
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo seal",
    );
    sh(
        &sandbox,
        "sed -i s/one/main/ b.txt; git commit -qam Main; git config gpg.program ~/signer; git config commit.gpgSign true",
    );
    hook(&sandbox, "pre-merge-commit", "head -qn1 a.txt b.txt; test -e ~/allowed");
    hook(&sandbox, "commit-msg", r#"git rev-parse --verify MERGE_HEAD; printf '\nChecked: yes\n' >> "$1""#);
    hook(&sandbox, "post-merge", r#"echo "$(basename "$PWD") $1" >> ~/merged"#);
    let side = tip(&sandbox, "side");
    assert_contains(&ann.err("git_merge", json!({}), "`pre-merge-commit` hook failed"), "ann\nmain");
    assert_eq!(tip(&sandbox, "side"), side);

    sandbox.write("../home/allowed", "");
    land(&mut ann);
    let commit = sandbox.git(&["cat-file", "commit", "main"]);
    assert_contains(&commit, "gpgsig seal");
    assert_contains(&commit, "into main\n\nChecked: yes\n");
    assert_eq!(sandbox.read("../home/merged"), "side 0\napp 0\n");
}

#[test]
fn an_approval_is_for_the_commits_of_its_preview() {
    let sandbox = super::repository(json!({"auth": {"mode": "confirm"}}));
    let mut ann = agent_in(&sandbox, add_worktree(&sandbox, "../side"), "ann");
    sh(&sandbox, "cd ../side; echo four >> a.txt; git commit -qam Fourth");
    let ask = |ann: &mut Client| {
        let blocked = land(ann);
        let preview = blocked["preview"].as_str().unwrap();
        ["Merge branch 'side' into main", "Fourth", "+four"].iter().for_each(|part| assert_contains(preview, part));
        json!({"confirmationId": blocked["confirmationId"]})
    };
    let (id, main) = (ask(&mut ann), tip(&sandbox, "main"));
    sh(&sandbox, "cd ../side; echo five >> a.txt; git commit -qam Fifth");
    ann.err("auth_confirm", id, "void");
    assert_eq!(tip(&sandbox, "main"), main);

    let id = ask(&mut ann);
    sh(&sandbox, "git commit -q --allow-empty -m Between");
    ann.ok("auth_confirm", id);
    assert_eq!(sandbox.read("a.txt"), "one\ntwo\nthree\nfour\nfive\n");
}

#[test]
fn no_branch_changes_the_config_of_the_main_checkout() {
    let (sandbox, mut ann) = with_side("true");
    sh(&sandbox, "cd ../side; echo >> better-mcp.json; git commit -qam Config");
    ann.err("git_merge", json!({}), "`better-mcp.json` is protected");
    sandbox.agent("bob").err("git_merge", json!({"from": "side"}), "`better-mcp.json` is protected");
    sh(&sandbox, "git merge -q side; echo >> better-mcp.json; git commit -qam More");
    assert_eq!(ann.ok("git_merge", json!({"from": "main"}))["hash"], tip(&sandbox, "main"));
}

#[test]
fn gits_settings_for_merges_hold() {
    let (sandbox, mut ann) = with_side("true");
    commit_edit(&mut ann, "a.txt", "one", "ann");
    sandbox.git(&["config", "merge.verifySignatures", "true"]);
    ann.err("git_merge", json!({}), "no good signature");
    sh(&sandbox, "git config merge.verifySignatures false; git config merge.ff false");
    let side = tip(&sandbox, "side");
    land(&mut ann);
    assert_eq!(tip(&sandbox, "main^2"), side);
    commit_edit(&mut ann, "a.txt", "two", "more");
    sh(&sandbox, "git config merge.ff only; git commit -q --allow-empty -m Diverged");
    ann.err("git_merge", json!({}), "merge.ff is `only`");
}

#[test]
fn a_ref_is_only_text_and_a_call_that_cannot_work_says_why() {
    let (sandbox, mut ann) = with_side("true");
    let mut bob = sandbox.agent("bob");
    bob.err("git_merge", json!({}), "you work in the main checkout");
    ann.ok("fs_edit", edit("a.txt", "one", "ann"));
    ann.err("git_merge", json!({}), "Commit these first, with git_commit: a.txt");
    sh(&sandbox, "git branch lone $(git commit-tree -m Lone HEAD^{tree})");
    for (from, cause) in
        [("--abort", "not a valid ref"), ("sid", "side"), ("", "names no commit"), ("lone", "no commit that")]
    {
        bob.err("git_merge", json!({"from": from}), cause);
    }
    let name = "$(touch${IFS}ran)'é";
    sandbox.git(&["-C", "../side", "checkout", "-qb", name]);
    ann.ok("git_commit", json!({"message": "Work"}));
    sh(&sandbox, "git commit -q --allow-empty -m Diverged");
    bob.ok("git_merge", json!({"from": name}));
    assert_eq!(
        [sandbox.git(&["log", "-1", "--format=%s"]), status(&sandbox, ".")],
        [&*format!("Merge '{name}' into main\n"), ""]
    );
}

#[test]
fn a_bare_repository_lands_on_the_worktree_of_its_default_branch() {
    let (sandbox, _) = with_side("true");
    sh(&sandbox, "git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../topic");
    let mut agent = Client::start(sandbox.command(&["run"]).current_dir(sandbox.path("../topic")));
    commit_edit(&mut agent, "a.txt", "one", "topic");
    agent.err("git_merge", json!({}), "a bare repository has no main checkout");
    sh(&sandbox, "git -C ../bare.git worktree add -q ../trunk main");
    assert_eq!(land(&mut agent)["branch"], "main");
    assert_eq!([sandbox.read("../trunk/a.txt"), status(&sandbox, "../trunk")], [&*LINES.replace("one", "topic"), ""]);
}
