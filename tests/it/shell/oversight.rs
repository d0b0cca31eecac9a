//! What a person can do about any agent's jobs.

use serde_json::{Value, json};

use super::{assert_ends, line_of, outcome, project, raw};
use crate::support::{Sandbox, as_person, assert_contains, columns, each, eventually, signal};

fn jobs(sandbox: &Sandbox) -> Value {
    as_person(sandbox, "jobs_list", json!({}))["jobs"].take()
}

fn statuses(sandbox: &Sandbox) -> Value {
    each(&jobs(sandbox), "status")
}

fn passages(sandbox: &Sandbox, job: &Value, part: Value) -> Value {
    as_person(sandbox, "job_output", json!({"jobId": job["jobId"], "stream": "stdout", "part": part}))["passages"]
        .take()
}

#[test]
fn a_person_sees_and_stops_a_job() {
    let sandbox = project(json!({}));
    let mut ann = sandbox.agent("ann");
    let job = ann.ok("shell_bg_start", json!({"command": "echo up; echo $$ > pid; sleep 600"}));
    let (id, pid) = (json!({"jobId": job["jobId"]}), line_of(&sandbox, "pid"));
    let listed = &sandbox.status()["jobs"][0];
    assert_eq!((&listed["jobId"], &listed["agent"], &listed["running"]), (&job["jobId"], &json!("ann"), &json!(true)));
    ann.err("job_stop", id.clone(), "no tool");

    assert_eq!(as_person(&sandbox, "job_stop", id)["stopped"], true);
    assert_ends(&pid);
    assert_eq!(passages(&sandbox, &job, Value::Null), json!([{"text": "up\n"}]));
    assert_eq!(statuses(&sandbox), json!(["stopped"]));
    assert_eq!(outcome(&mut ann, &job)["stopped"], true);
}

#[test]
fn what_a_command_leaves_running_is_listed_until_it_ends_or_is_stopped() {
    let detached =
        r#"python3 -c 'import subprocess as s; print(s.Popen(["sleep", "900"], start_new_session=True).pid)'"#;
    for line in ["sleep 900 & echo $!", "env -i sleep 900 & echo $!", detached] {
        let sandbox = project(json!({}));
        let mut ann = sandbox.agent("ann");
        let (ending, stopped) = (raw(&mut ann, line), raw(&mut ann, line));
        assert_eq!(statuses(&sandbox), json!(["leftRunning", "leftRunning"]), "{line}");
        assert_contains(&sandbox.succeed(&["status"]), "Jobs: 2");

        signal(ending["stdout"].as_str().unwrap().parse().unwrap(), "TERM");
        eventually("it shows as ended", || statuses(&sandbox) == json!(["leftRunning", "exited"]));
        as_person(&sandbox, "job_stop", json!({"jobId": stopped["jobId"]}));
        assert_ends(stopped["stdout"].as_str().unwrap());
        assert_eq!(columns(&jobs(&sandbox), &["status", "running"]), json!([["stopped", false], ["exited", false]]));
    }
}

#[test]
fn later_jobs_do_not_push_out_one_that_left_a_process() {
    let sandbox = project(json!({}));
    let mut ann = sandbox.agent("ann");
    let server = raw(&mut ann, "sleep 900 &");
    (0..201).for_each(|_| drop(raw(&mut ann, "true")));
    assert_eq!(jobs(&sandbox)[0]["jobId"], server["jobId"]);
}

#[test]
fn a_timeout_and_a_failure_to_start_are_told_from_an_exit() {
    let sandbox = project(json!({"commands": {"huge": {"run": "true", "env": {"HUGE": "x".repeat(1 << 20)}}}}));
    let mut ann = sandbox.agent("ann");
    raw(&mut ann, "exit 124");
    ann.ok("shell_raw", json!({"command": "sleep 900", "timeout": 1}));
    ann.err("shell_run", json!({"command": "huge"}), "Cannot start");
    assert_eq!(statuses(&sandbox), json!(["notStarted", "timedOut", "exited"]));
    let failed = &jobs(&sandbox)[0];
    assert_contains(failed["reason"].as_str().unwrap(), "Argument list too long");
    assert_eq!(passages(&sandbox, failed, Value::Null), json!([]));
}

#[test]
fn the_middle_of_long_output_can_be_read() {
    let sandbox = project(json!({}));
    let job = raw(&mut sandbox.agent("ann"), "seq 100000");
    let ends = passages(&sandbox, &job, Value::Null);
    let middle = passages(&sandbox, &job, ends[1]["omitted"].clone());
    let whole = [&ends[0], &middle[0], &ends[2]].map(|passage| passage["text"].as_str().unwrap()).concat();
    assert!(whole == String::from_iter((1..=100_000).map(|number| format!("{number}\n"))));
    for outside in [json!({"start": 9, "end": 2}), json!({"start": u64::MAX - 1, "end": u64::MAX})] {
        assert_eq!(passages(&sandbox, &job, outside), json!([]));
    }
}
