//! Eight agents edit and commit three shared files at once.

use std::collections::BTreeSet;

use super::*;
use crate::support::rounds;

const AGENTS: usize = 8;
const FILES: [&str; 3] = ["a.txt", "b.txt", "deep/c.txt"];
const LINES_EACH: usize = 3;

/// A line that shares no word with any other.
fn line(agent: usize, file: usize, number: usize) -> String {
    format!("agent{agent}_file{file}_line{number}\n")
}

/// Inserts, replaces and deletes at lines that only this agent touches, and which lie right beside the others'.
/// Returns the lines that it leaves.
fn work(client: &mut Client, agent: usize, seed: u64) -> BTreeSet<String> {
    let mut random = fastrand::Rng::with_seed(seed * 100 + agent as u64);
    let mut own =
        Vec::from_iter((0..FILES.len()).flat_map(|file| (0..LINES_EACH).map(move |n| (file, line(agent, file, n)))));
    let mut numbers = LINES_EACH..;
    for _ in 0..5 {
        for edits_left in (0..random.usize(1..4)).rev() {
            let (file, old) = own.swap_remove(random.usize(..own.len()));
            let new = line(agent, file, numbers.next().unwrap());
            let lines = match random.u8(..4) {
                0 if edits_left > 0 && own.len() > 3 => vec![],
                1 => vec![new],
                2 => vec![new, old.clone()],
                _ => vec![old.clone(), new],
            };
            client.ok("fs_edit", editing(FILES[file], &old, &lines.concat()));
            own.extend(lines.into_iter().map(|line| (file, line)));
        }
        let done = client.call("git_commit", json!({"message": format!("agent{agent}_")}));
        assert_eq!((done.json()["branch"].as_str(), &*done.notices), (Some("main"), ""));
    }
    own.into_iter().map(|(_, line)| line).collect()
}

#[test]
fn every_commit_holds_its_authors_lines_alone_and_every_line_arrives() {
    for seed in 0..rounds(2) as u64 {
        let text =
            |file| String::from_iter((0..LINES_EACH).flat_map(|n| (0..AGENTS).map(move |agent| line(agent, file, n))));
        let sandbox = repository(&[(FILES[0], &text(0)), (FILES[1], &text(1)), (FILES[2], &text(2))]);
        if seed % 2 == 1 {
            // Each hook checks that it is shown one agent's lines.
            hook(&sandbox, "pre-commit", "[ $(git diff HEAD | grep '^[-+]agent' | cut -c2-7 | sort -u | wc -l) = 1 ]");
        }
        let mut clients = Vec::from_iter((0..AGENTS).map(|agent| sandbox.agent(&format!("agent{agent}"))));
        clients.iter_mut().for_each(|client| _ = client.ok("git_status", json!({})));
        let expected: BTreeSet<_> = std::thread::scope(|scope| {
            let threads =
                clients.iter_mut().enumerate().map(|(agent, client)| scope.spawn(move || work(client, agent, seed)));
            Vec::from_iter(threads).into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });

        assert_eq!(sandbox.git(&["status", "--short"]), "", "seed {seed}");
        let committed = String::from_iter(FILES.map(|file| sandbox.git(&["show", &format!("HEAD:{file}")])));
        let mut committed = Vec::from_iter(committed.split_inclusive('\n').map(String::from));
        committed.sort();
        assert_eq!(committed, Vec::from_iter(expected), "seed {seed}");
        let log = sandbox.git(&["log", "-p", "--min-parents=1", "--format=%x00%s"]);
        assert_eq!(log.matches('\0').count(), 5 * AGENTS);
        for (author, patch) in log.split('\0').filter_map(|commit| commit.split_once('\n')) {
            let mut changed = patch.lines().filter(|line| line.starts_with("+agent") || line.starts_with("-agent"));
            assert!(changed.all(|line| line[1..].starts_with(author)), "seed {seed}, by {author}:{patch}");
        }
    }
}
