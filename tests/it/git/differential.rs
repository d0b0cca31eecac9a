use serde_json::json;

use super::{check_all, check_status, settle, sh, watching};
use crate::support::{Sandbox, rounds};
use crate::tree::mutations::Mutator;

const STEPS: usize = 70;

#[test]
fn status_and_diff_equal_gits_after_every_random_change() {
    compare_after_random_changes(false);
}

#[test]
fn status_and_diff_equal_gits_where_it_ignores_case() {
    compare_after_random_changes(true);
}

fn compare_after_random_changes(ignores_case: bool) {
    for seed in 0..rounds(1) as u64 {
        let sandbox = Sandbox::with_config(json!({"limits": {"replyChars": 10_000_000}}));
        let mut mutator = Mutator::new(seed);
        mutator.populate(&sandbox);
        if ignores_case {
            sandbox.git(&["config", "core.ignoreCase", "true"]);
            mutator.vary_case();
        }
        let mut client = watching(&sandbox);
        let mut story = format!("seed {seed}");
        for step in 1..=STEPS {
            let change = match step {
                25 => mutator.overflow(&sandbox, client.process.id()),
                50 => {
                    drop(client);
                    let changes = [(); 3].map(|()| mutator.mutate(&sandbox));
                    client = watching(&sandbox);
                    format!("while down: {changes:?}")
                }
                _ => (0..=step % 3 / 2).map(|_| mutator.mutate(&sandbox)).collect(),
            };
            story = format!("{story}\n{change}");
            check_all(&sandbox, &mut client, &story);
            // By now the index is old enough to be trusted, so the next change meets a cached status.
            client.ok("git_status", json!({}));
        }
    }
}

/// What changes the index or HEAD. `$f` is a tracked file, `$n` an untracked one and `$c` a commit.
const STAGING: [&str; 27] = [
    r#"echo more >> "$f"; git add -- "$f""#,
    r#"echo more >> "$f"; git commit -qm One -- "$f""#,
    r#"git add -- "$n""#,
    r#"git add -- "$n"; git commit -qm New"#,
    "git add -u",
    "git add -A",
    "git commit -qm Staged",
    "git commit -q --amend -m Amended",
    r#"git rm -qf -- "$f""#,
    r#"git rm -qf --cached -- "$f""#,
    r#"git mv -- "$f" "$f.moved""#,
    r#"git update-index --chmod=+x -- "$f""#,
    "git status",
    "git reset -q",
    r#"git reset -q $c -- "$f""#,
    "git reset -q --soft $c",
    "git reset -q $c",
    "git reset -q --hard $c",
    "git checkout -q --detach",
    "git checkout -qB main",
    "git branch -f up $c",
    "git cherry-pick -n $c",
    r#"git update-index --assume-unchanged -- "$f"; echo hidden >> "$f""#,
    r#"git update-index --skip-worktree -- "$f"; echo hidden >> "$f""#,
    "for mark in assume-unchanged skip-worktree; do git ls-files -z | git update-index --no-$mark -z --stdin; done",
    "git update-index --index-version 4",
    "git update-index --index-version 2",
];

/// Each starts and ends a state in which every status is git's own.
const PHASES: [[&str; 2]; 3] = [
    ["echo x > intended; git add -fN intended", "git reset -q"],
    ["git update-index --split-index", "git update-index --no-split-index"],
    ["git reset -q; git sparse-checkout set --sparse-index src", "git sparse-checkout disable"],
];

#[test]
fn status_equals_gits_after_every_random_change_of_the_index_and_head() {
    for seed in 0..rounds(2) as u64 {
        let sandbox = Sandbox::with_config(json!({"limits": {"replyChars": 10_000_000}}));
        let (mut mutator, mut random) = (Mutator::new(seed), fastrand::Rng::with_seed(seed));
        mutator.populate(&sandbox);
        sh(&sandbox, "git branch up; git branch -q -u up");
        if seed % 2 == 1 {
            sandbox.git(&["config", "core.ignoreCase", "true"]);
            mutator.vary_case();
        }
        let mut client = watching(&sandbox);
        let mut story = format!("seed {seed}");
        for step in 0..40 * PHASES.len() {
            let script = match step % 40 {
                30 => PHASES[step / 40][0],
                // Git's own status crashes where a sparse folder is a file in HEAD, as other steps can make it.
                31..34 => STAGING[random.usize(..4)],
                34 => PHASES[step / 40][1],
                _ => STAGING[random.usize(..STAGING.len())],
            };
            let choices = [("f", "ls-files"), ("n", "ls-files -o --exclude-standard"), ("c", "rev-list --reflog")];
            let variables = choices.map(|(name, question)| {
                let listing =
                    sandbox.git(&Vec::from_iter(["-c", "core.quotePath=false"].into_iter().chain(question.split(' '))));
                let keeps_config = |line: &&str| *line != "better-mcp.json";
                (name, random.choice(Vec::from_iter(listing.lines().filter(keeps_config))).unwrap_or("none").to_owned())
            });
            // One that the repository does not allow just now does nothing.
            sandbox.program("sh").args(["-c", script]).envs(variables.clone()).output().unwrap();
            let change = if step % 40 < 30 && random.u8(..3) == 0 { mutator.mutate(&sandbox) } else { String::new() };
            story = format!("{story}\n{script} with {variables:?}; {change}");
            check_status(&sandbox, &mut client, &story);
        }
    }
}

#[test]
fn a_commit_of_everything_equals_git_add_all_after_random_changes() {
    for seed in 0..rounds(1) as u64 {
        let sandbox = Sandbox::new();
        let mut mutator = Mutator::new(seed);
        mutator.populate(&sandbox);
        let mut client = watching(&sandbox);
        let mut story = format!("seed {seed}");
        for step in 0..STEPS / 2 {
            settle(&mut client);
            let changes: String = (0..=step % 3).map(|_| mutator.mutate(&sandbox)).collect();
            story = format!("{story}\n{changes}");
            if !sandbox.git(&["ls-files", "--unmerged"]).is_empty() {
                sandbox.git(&["add", "-A"]);
            }
            sh(
                &sandbox,
                "cp -p .git/index ../index; export GIT_INDEX_FILE=$PWD/../index; git add -A; git write-tree >../tree",
            );
            let reply = client.call("git_commit", json!({"message": "Work", "paths": ["."]}));
            assert_eq!(sandbox.git(&["rev-parse", "HEAD^{tree}"]), sandbox.read("../tree"), "{story}\n{reply:?}");
        }
    }
}
