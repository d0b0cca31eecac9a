//! Agents take random turns at a few files. Every line is unique, so the test knows who has seen which.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::*;
use crate::support::{merged, rounds};

const FILES: [&str; 4] = ["a", "d/b", "d/c", "e/b"];
const FOLDERS: [&str; 2] = ["d", "e"];
const TURNS: usize = 400;
const REFUSALS: &[&str] = &["since you saw it", "have not read", "Path not found", "Cannot move", "cannot be undone"];

type Lines = BTreeSet<String>;

fn files_on_disk(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let read = |path: String| std::fs::read_to_string(sandbox.path(&path)).ok().map(|text| (path, text));
    paths_below(&sandbox.root).into_iter().filter_map(read).collect()
}

fn lines(files: &BTreeMap<String, String>) -> Lines {
    files.values().flat_map(|text| text.lines()).map(String::from).collect()
}

/// A call that writes `line`, if it writes anything.
fn random_call(random: &mut fastrand::Rng, line: &str, changes: &[(Value, Lines)]) -> (&'static str, Value) {
    let [file, other] = [(); 2].map(|()| FILES[random.usize(..FILES.len())]);
    let folder = random.usize(..FOLDERS.len());
    match random.u8(..20) {
        0..=3 => ("fs_read", at(file)),
        4 => ("fs_read", merged(at(file), json!({"limit": 1}))),
        5..=8 => ("fs_write", writing(file, line)),
        9 | 10 => ("fs_write", merged(writing(file, line), json!({"append": true}))),
        11 => ("fs_move", json!({"from": file, "to": other, "overwrite": true})),
        12 => ("fs_move", json!({"from": FOLDERS[folder], "to": FOLDERS[1 - folder]})),
        13 | 14 => ("fs_delete", at(file)),
        15 => ("fs_delete", merged(at(FOLDERS[folder]), json!({"recursive": true}))),
        _ => ("fs_undo", changes.iter().rev().nth(random.usize(..4)).map_or(json!({}), |(made, _)| undoing(made))),
    }
}

#[test]
fn no_line_vanishes_unless_it_was_seen_or_its_change_is_undone() {
    for seed in 0..rounds(4) as u64 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let mut agents = ["ann", "bob", "cat"].map(|name| (name, sandbox.agent(name), Lines::new()));
        // Each change so far, with the lines that it added.
        let mut changes = Vec::new();
        let mut story = format!("seed {seed}");
        for turn in 0..TURNS {
            let (name, client, seen) = &mut agents[random.usize(..3)];
            let line = format!("<{turn}>");
            let (tool, arguments) = random_call(&mut random, &format!("{line}\n"), &changes);
            let before = files_on_disk(&sandbox);
            let reply = client.call(tool, arguments.clone());
            let after = files_on_disk(&sandbox);
            story += &format!("\n{name} {tool} {arguments}: {}", reply.text);
            let is_refused = reply.is_refused(REFUSALS);
            assert!(!is_refused || before == after, "{story}");

            let (before, after) = (lines(&before), lines(&after));
            let undone = changes.iter().find(|(made, _)| undoing(made) == arguments);
            let may_go = undone.map_or(&*seen, |(_, brought)| brought);
            assert_eq!(&(&before - &after) - may_go, Lines::new(), "{story}");
            seen.extend(before.iter().filter(|old| reply.text.contains(*old)).cloned().chain([line]));
            if !is_refused && reply.json()["changeId"].is_string() {
                changes.push((reply.json(), &after - &before));
            }
        }
    }
}
