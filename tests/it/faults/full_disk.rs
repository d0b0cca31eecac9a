//! A really full disk, which holds the project and `BETTER_MCP_HOME`: a small tmpfs in a mount namespace.

use std::process::Command;

use serde_json::json;

use super::team::{Errand, Team};
use crate::hooks::{Hooks, bash};
use crate::support::{BINARY, Sandbox, assert_contains, rounds, succeed};

const USE_UP_BLOCKS: &str = "cat /dev/zero > ../filler";
/// With no inodes left no folder can be made, which is how a full ext4 disk behaves.
const USE_UP_INODES: &str = "n=0; while touch ../filler$n; do n=$((n + 1)); done";
const NO_SPACE: &str = "No space left on device";
const INSIDE: &str = "TEST_IS_ON_SMALL_DISK";

/// Runs the calling test again, in a namespace in which the temporary folder is a tmpfs with these options.
fn on_small_disk(options: &str, test: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let disk = tempfile::tempdir().unwrap();
    let script = r#"mount -t tmpfs -o "$0" tmpfs "$TMPDIR" && exec "$@""#;
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, options]).arg(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env("TMPDIR", disk.path()).env(INSIDE, "1");
    assert_contains(&succeed(&mut command), "1 passed");
}

/// What a script prints, in which `$0` is the binary.
fn run(sandbox: &Sandbox, script: &str) -> String {
    String::from_utf8(sandbox.program("sh").args(["-c", script, BINARY]).output().unwrap().stdout).unwrap()
}

fn fill(sandbox: &Sandbox, script: &str) {
    assert_contains(&run(sandbox, &format!("exec 2>&1; {script}")), NO_SPACE);
}

#[test]
fn a_server_starts_on_a_full_disk_and_a_permanent_delete_makes_room() {
    on_small_disk("size=4m,nr_inodes=100", || {
        #[derive(Debug, PartialEq)]
        enum Before {
            NeverRan,
            Stopped,
            Running,
        }
        for filler in [USE_UP_BLOCKS, USE_UP_INODES] {
            for before in [Before::NeverRan, Before::Stopped, Before::Running] {
                eprintln!("{before:?}: {filler}");
                let sandbox = Sandbox::new();
                run(&sandbox, "mkdir build; for n in $(seq 20); do head -c 100000 /dev/zero > build/$n; done");
                if before != Before::NeverRan {
                    run(
                        &sandbox,
                        r#"BETTER_MCP_AGENT=ann "$0" call --workspace workspace_lease '{"paths": ["build/1"]}'"#,
                    );
                }
                if before == Before::Stopped {
                    run(&sandbox, r#""$0" stop"#);
                }
                fill(&sandbox, filler);

                let mut bob = sandbox.agent("bob");
                let write = json!({"path": "new", "content": "x".repeat(50_000)});
                assert!(bob.call("fs_write", write.clone()).is_refused(&[NO_SPACE, "If its disk is full, make room"]));
                let erase = json!({"path": "build", "recursive": true, "permanent": true});
                if before == Before::NeverRan {
                    bob.ok("fs_delete", erase);
                } else {
                    bob.err("fs_delete", erase.clone(), "`ann`");
                    sandbox.agent("ann").ok("fs_delete", erase);
                }
                bob.ok("fs_write", write);
                assert_eq!(run(&sandbox, "ls"), "new\n");
            }
        }
    });
}

#[test]
fn start_and_stop_work_on_a_full_disk() {
    on_small_disk("size=4m,nr_inodes=100", || {
        let sandbox = Sandbox::new();
        fill(&sandbox, USE_UP_BLOCKS);
        assert_contains(&run(&sandbox, r#""$0" start --port 0 2>&1"#), "The server has started");
        assert_contains(&run(&sandbox, r#""$0" stop"#), "Stopped");
    });
}

#[test]
fn a_file_that_churns_neither_fills_a_small_disk_nor_costs_another_its_undo() {
    on_small_disk("size=80m", || {
        let sandbox = Sandbox::new();
        run(&sandbox, r#"echo '{"tools": {"fs": {}, "shell": {"allowRaw": true}}}' > better-mcp.json; git init -q"#);
        let mut ann = sandbox.agent("ann");
        ann.ok("fs_write", json!({"path": "draft", "content": "The only copy"}));
        let deletion = ann.ok("fs_delete", json!({"path": "draft"}));
        let churn = json!({"command": "head -c 2000000 /dev/urandom > churning"});
        let changes: Vec<_> = (0..45).map(|_| ann.ok("shell_raw", churn.clone())["changeId"].take()).collect();

        ann.err("fs_undo", json!({"changeId": changes[1]}), "There is no change");
        ann.ok("fs_undo", json!({"changeId": changes[44]}));
        ann.ok("fs_undo", json!({"changeId": deletion["changeId"]}));
        assert_eq!(run(&sandbox, "cat draft"), "The only copy");
    });
}

#[test]
fn a_disk_that_fills_during_any_errand_loses_nothing_acknowledged_and_the_same_call_finishes_it() {
    on_small_disk("size=48m", || {
        let (mut team, mut random) = (Team::new(), fastrand::Rng::with_seed(23));
        for errand in Errand::ALL.repeat(rounds(1)) {
            team.work();
            // An errand takes up to some hundred pages, and most take few.
            let magnitude = random.u32(..9);
            let free_pages = random.u32(..1 << magnitude);
            eprintln!("{errand:?} with {free_pages} pages free");
            fill(&team.sandbox, &format!("{USE_UP_BLOCKS}; truncate -s -{}K ../filler", 4 * free_pages));
            let call = team.begin(errand);
            let reply = team.reply(errand, call);
            reply.is_refused(&[NO_SPACE, "disk is full", "unable to write", "Out of diskspace"]);
            std::fs::remove_file(team.sandbox.path("../filler")).unwrap();
            team.finish(errand, reply);
        }
        team.check_end();
    });
}

#[test]
fn on_a_full_disk_hooks_still_guard_and_what_changed_is_recorded_later() {
    on_small_disk("size=8m", || {
        let sandbox = Sandbox::with_files(&[("a", "one\n"), ("b", "one\n")]);
        sandbox.commit_all("Start");
        let (mut ann, claude) = (sandbox.agent("ann"), Hooks::claude(&sandbox));
        crate::git::commit::append(&mut ann, "a", "ann");
        claude.run("true");
        fill(&sandbox, USE_UP_BLOCKS);
        assert_contains(&claude.before(&bash("git checkout .")), "`ann`");
        claude.run("sh -c 'printf 1 1<> b'");
        claude.run("rm ../filler");
        let status = ann.ok("git_status", json!({}));
        assert_eq!(status["owners"]["a"], json!(["ann"]));
        assert_contains(&ann.ok("workspace_changes", json!({})).to_string(), r#""b""#);
    });
}
