//! The umask, limits and priority of the agent that happens to start the server bind nobody else.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{Client, Sandbox};

fn project() -> Sandbox {
    Sandbox::with_config(json!({"tools": {"fs": {}, "git": {}, "shell": {"allowRaw": true}}}))
}

fn agent_after(sandbox: &Sandbox, preamble: &str) -> Client {
    Client::start(&mut sandbox.command_after(preamble, &["run", "--workspace"]))
}

#[test]
fn each_agents_files_commands_and_hooks_get_its_own_umask() {
    for masks in [[0o077, 0o002], [0o002, 0o077]] {
        let sandbox = project();
        sandbox.commit_all("Start");
        sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\numask > ~/hook-umask\n");
        std::fs::set_permissions(sandbox.path(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
        let mode = |path: &str| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
        for (mask, mut agent) in masks.map(|mask| (mask, agent_after(&sandbox, &format!("umask {mask:o}")))) {
            let (folder, file) = (format!("d{mask}"), format!("d{mask}/f"));
            agent.ok("fs_write", json!({"path": file, "content": ""}));
            assert_eq!((mode(&folder), mode(&file)), (0o777 & !mask, 0o666 & !mask));
            assert_eq!(agent.printed("umask"), format!("{mask:04o}"));
            agent.ok("git_commit", json!({"message": "Add a file"}));
            assert_eq!(sandbox.read("../home/hook-umask").trim(), format!("{mask:04o}"));
        }
    }
}

#[test]
fn a_soft_limit_is_not_inherited() {
    let sandbox = project();
    let mut first = agent_after(&sandbox, "ulimit -S -n 64; ulimit -S -f 100000");
    assert!(first.printed("ulimit -n").parse::<u32>().unwrap() > 64);
    assert_eq!(first.printed("ulimit -f"), first.printed("ulimit -H -f"));
}

#[test]
fn a_server_with_hard_limits_or_a_low_priority_makes_way_and_its_agents_go_on() {
    let sandbox = project();
    let mut first = agent_after(&sandbox, "ulimit -n 100; renice -n 10 -p $$ > /dev/null");
    first.ok("workspace_lease", json!({"paths": ["leased"], "reason": "mine"}));

    let mut second = sandbox.agent("second");
    assert!(second.printed("ulimit -n").parse::<u32>().unwrap() > 100);
    let niceness = "ps -o nice= -p $$";
    assert_eq!(second.printed(niceness), sandbox.client().printed(niceness));
    second.err("fs_write", json!({"path": "leased", "content": ""}), "(mine)");
    first.ok("fs_write", json!({"path": "leased", "content": ""}));
}

#[test]
fn a_limited_server_does_not_end_a_job_to_make_way() {
    let sandbox = project();
    let mut first = agent_after(&sandbox, "ulimit -n 100");
    let job = first.ok("shell_bg_start", json!({"command": "sleep 600"}));
    assert_eq!(sandbox.agent("second").ok("shell_bg_log", json!({"jobId": job["jobId"]}))["running"], true);
}
