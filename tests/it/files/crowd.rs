//! Many agents on a few files at once.

use std::collections::{BTreeSet, HashMap};

use serde_json::json;

use super::*;

const FILES: [&str; 3] = ["a.txt", "b.txt", "src/c.txt"];
const AGENTS: usize = 16;

#[test]
fn sixteen_agents_that_count_together_reach_the_exact_sum() {
    const EACH: usize = 8;
    let sandbox = Sandbox::with_files(&[("sub/counter", "0")]);
    std::thread::scope(|scope| {
        for number in 0..AGENTS {
            let sandbox = &sandbox;
            scope.spawn(move || {
                // Some have a private server, and one of those another workspace and another home.
                let (mut client, path) = match number {
                    0 => {
                        let mut command = sandbox.command(&["run"]);
                        command.current_dir(sandbox.path("sub")).env("BETTER_MCP_HOME", sandbox.base.join("other"));
                        (Client::start(&mut command), "counter")
                    }
                    1..4 => (sandbox.client(), "sub/counter"),
                    _ => (sandbox.agent(&format!("agent{number}")), "sub/counter"),
                };
                let mut added = 0;
                while added < EACH {
                    let next = content(&mut client, path).parse::<usize>().unwrap() + 1;
                    let reply = client.call("fs_write", writing(path, &next.to_string()));
                    added += usize::from(!reply.is_refused(&["changed since"]));
                }
            });
        }
    });
    assert_eq!(sandbox.read("sub/counter"), (AGENTS * EACH).to_string());
}

/// The changes that the server confirmed to one agent.
#[derive(Default)]
struct Acknowledged {
    /// File, line and change id.
    lines: Vec<(&'static str, String, Value)>,
    undone: usize,
    /// The hash, and whether the agent named the file.
    commits: Vec<(String, bool)>,
}

/// Each line that an agent adds starts with its name. Any call may be refused, but only over another agent's work.
fn work(client: &mut Client, name: &str, random: &mut fastrand::Rng, operations: usize) -> Acknowledged {
    let mut done = Acknowledged::default();
    let mut last_read = HashMap::new();
    let refusals = ["changed since", "lease of", "overlaps", "othing to commit", "also changed"];
    for operation in 0..operations {
        let (file, line) = (random.choice(FILES).unwrap(), format!("{name} {operation}\n"));
        let mut call = |tool: &str, arguments: Value| {
            let reply = client.call(tool, arguments);
            (!reply.is_refused(&refusals)).then(|| reply.json())
        };
        let added = match random.usize(..100) {
            0..25 => {
                last_read
                    .insert(file, call("fs_read", json!({"path": file, "limit": 2000})).unwrap()["content"].clone());
                None
            }
            25..50 => {
                let anchor = format!("line {}.\n", random.usize(1..=20));
                last_read.remove(file);
                call("fs_edit", editing(file, &anchor, &format!("{anchor}{line}")))
            }
            50..72 => {
                let read = last_read
                    .remove(file)
                    .or_else(|| Some(call("fs_read", json!({"path": file, "limit": 2000}))?["content"].clone()));
                call("fs_write", writing(file, &format!("{}{line}", read.unwrap().as_str().unwrap())))
            }
            72..74 => call("workspace_lease", json!({"paths": [file], "ttl": 0.05})).and(None),
            74..80 => call("workspace_lease", json!({"release": true})).and(None),
            80..92 if !done.lines.is_empty() => {
                let chosen = random.usize(..done.lines.len());
                last_read.remove(done.lines[chosen].0);
                if call("fs_undo", undoing(&done.lines[chosen].2)).is_some() {
                    done.lines.remove(chosen);
                    done.undone += 1;
                }
                None
            }
            _ => {
                let named = random.bool();
                let commit = call("git_commit", json!({"message": name, "paths": named.then_some([file])}));
                done.commits.extend(commit.map(|commit| (commit["hash"].as_str().unwrap().into(), named)));
                None
            }
        };
        done.lines.extend(added.map(|change| (file, line, change)));
    }
    done
}

#[test]
fn sixteen_agents_lose_nothing_and_commit_only_their_own_lines() {
    let sandbox = Sandbox::new();
    FILES.iter().for_each(|file| sandbox.write(file, numbered(20)));
    sandbox.commit_all("start");
    let all: Vec<_> = std::thread::scope(|scope| {
        let start = |number: usize| {
            let (name, sandbox) = (format!("agent{number}"), &sandbox);
            scope.spawn(move || {
                let (mut client, mut random) = (sandbox.agent(&name), fastrand::Rng::with_seed(number as u64));
                let done = work(&mut client, &name, &mut random, 2000 / AGENTS);
                (name, done)
            })
        };
        (0..AGENTS).map(start).collect::<Vec<_>>().into_iter().map(|agent| agent.join().unwrap()).collect()
    });

    for file in FILES {
        let acknowledged = all.iter().flat_map(|(_, done)| &done.lines).filter(|(path, ..)| *path == file);
        let expected = acknowledged.fold(numbered(20), |text, (_, line, _)| text + line);
        let sorted = |text: &str| (text.lines().count(), text.lines().map(String::from).collect::<BTreeSet<_>>());
        assert_eq!(sorted(&sandbox.read(file)), sorted(&expected), "{file}");
    }
    for (name, done) in &all {
        for (hash, named) in &done.commits {
            let patch = sandbox.git(&["show", "--format=", "--minimal", hash]);
            let changed =
                patch.lines().filter_map(|line| line.strip_prefix(['+', '-'])).filter(|line| line.starts_with("agent"));
            let is_own = changed.clone().all(|line| line.starts_with(&format!("{name} ")));
            assert!(if *named { patch.matches("diff --git").count() == 1 } else { is_own }, "{name}: {patch}");
        }
    }
    let total = |count: fn(&Acknowledged) -> usize| all.iter().map(|(_, done)| count(done)).sum::<usize>();
    assert!(
        total(|done| done.lines.len()) > 50 && total(|done| done.undone) > 5 && total(|done| done.commits.len()) > 5
    );
}

#[test]
fn changes_sent_at_once_land_in_the_order_sent() {
    let sandbox = Sandbox::with_config(json!({"tools": {"fs": {}, "shell": {"allowRaw": true}}}));
    let mut agent = sandbox.agent("a");
    let slow = agent.send("shell_raw", json!({"command": "until [ -e done ]; do sleep 0.05; done"}));
    let lines: Vec<_> = (0..100).map(|number| format!("{number}\n")).collect();
    let append = |line| agent.send("fs_write", json!({"path": "log", "content": line, "append": true}));
    for call in lines.iter().map(append).collect::<Vec<_>>() {
        agent.receive(call).json();
    }
    assert_eq!(sandbox.read("log"), lines.concat());
    sandbox.write("done", "");
    assert_eq!(agent.receive(slow).json()["exitCode"], 0);
}

#[test]
fn a_commit_waits_for_the_writes_sent_before_it() {
    let sandbox = Sandbox::new();
    sandbox.commit_all("Start");
    let mut agent = sandbox.agent("a");
    let names: Vec<_> = (0..9).map(|number| format!("{number}.txt")).collect();
    names.iter().for_each(|name| _ = agent.send("fs_write", writing(name, "text")));
    assert_eq!(agent.ok("git_commit", json!({"message": "Add all"}))["files"], json!(names));
}
