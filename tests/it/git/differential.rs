use serde_json::json;

use super::{check_all, settle, sh, watching};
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
