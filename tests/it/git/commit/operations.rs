//! Concluding a merge, cherry-pick or revert.

use super::*;

/// `side` changes `both.txt` otherwise than `main` does, and two more files.
fn diverged() -> (Sandbox, [Client; 2]) {
    let sandbox = crate::owners::repository(&[("both.txt", "one\n"), ("side.txt", "one\n"), ("other.txt", "one\n")]);
    sh(
        &sandbox,
        "git switch -qc side; echo side | tee both.txt side.txt > added.txt; git add .
         git commit -qm Side --author 'Sam <sam@example.com>'
         git switch -q main; echo main > both.txt; git commit -qam Main",
    );
    let agents = ["ann", "bob"].map(|name| sandbox.agent(name));
    (sandbox, agents)
}

fn resolve(agent: &mut Client, content: &str) {
    agent.ok("fs_read", json!({"path": "both.txt"}));
    agent.ok("fs_write", json!({"path": "both.txt", "content": content}));
}

#[test]
fn whoever_began_it_commits_its_whole_result_and_nobody_elses_lines() {
    for (operation, parents, author) in [("merge", 2, "test@example.com"), ("cherry-pick", 1, "sam@example.com")] {
        let (sandbox, [mut ann, mut bob]) = diverged();
        append(&mut bob, "other.txt", "bob");
        ann.ok("shell_raw", json!({"command": format!("git {operation} side")}));
        append(&mut bob, "side.txt", "bob");
        ann.err("git_commit", json!({"message": "Work"}), "Resolve the conflicts in these files first: both.txt");
        resolve(&mut ann, "resolved\n");
        append(&mut ann, "fix.txt", "ann");
        bob.err("git_commit", json!({"message": "Work"}), "`ann` began it");
        assert_eq!(commit(&mut ann)["files"], json!(["added.txt", "both.txt", "fix.txt", "side.txt"]));
        assert_eq!(sandbox.git(&["log", "-1", "--format=%P"]).split(' ').count(), parents);
        assert_eq!(sandbox.git(&["log", "-1", "--format=%ae"]).trim(), author);
        assert_eq!(sandbox.git(&["status", "--short"]), " M other.txt\n M side.txt\n");
        assert_eq!(ann.ok("git_status", json!({}))["operation"], json!(null));
        assert_eq!(commit(&mut bob)["files"], json!(["other.txt", "side.txt"]));
    }
}

#[test]
fn a_persons_merge_is_concluded_by_adopting_it() {
    let (sandbox, [mut ann, mut bob]) = diverged();
    sh(&sandbox, "git merge -s ours --no-commit side");
    ann.err("git_commit", json!({"message": "Work"}), "`outside` began it");
    sh(&sandbox, "git merge --abort; git merge side || true");
    hook(&sandbox, "pre-commit", "git rev-parse --verify MERGE_HEAD");
    append(&mut bob, "other.txt", "bob");
    resolve(&mut ann, "main\n");
    ann.err("git_commit", json!({"message": "Work"}), r#"`adopt: ["outside"]`"#);
    ann.ok("git_commit", json!({"message": "Work", "adopt": ["outside"]}));
    assert_eq!(sandbox.git(&["status", "--short"]) + &sandbox.git(&["branch", "--no-merged"]), " M other.txt\n");
}

#[test]
fn a_revert_is_concluded_too() {
    let (sandbox, [mut ann, _bob]) = diverged();
    ann.ok("shell_raw", json!({"command": "git revert --no-commit HEAD"}));
    assert_eq!(commit(&mut ann)["files"], json!(["both.txt"]));
    assert_eq!(sandbox.git(&["show", "HEAD:both.txt"]), "one\n");
    assert_eq!(ann.ok("git_status", json!({}))["operation"], json!(null));
}
