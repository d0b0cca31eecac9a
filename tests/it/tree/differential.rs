//! After each random change, with no pause, search and find must give what ripgrep gives.

use serde_json::{Value, json};

use super::mutations::Mutator;
use super::{INNER_WORKTREE, all_files, all_pages, enlarge, ripgrep, wait_for_index};
use crate::support::watcher::{assert_unwatched, defeat_watcher, logged_client};
use crate::support::{Client, Sandbox, rounds};

/// A pattern and ripgrep's flag for it.
const QUERIES: [(&str, &str); 15] = [
    ("needle", "-s"),
    ("needle", "-i"),
    ("KELVIN", "-i"),
    ("STRAßE", "-i"),
    ("σίσυφος", "-i"),
    ("-v ", "-F"),
    ("^start$", "-s"),
    (r"\bNEEDLE_\w+ (fn|x)", "-s"),
    ("hay(stack)? +[0-9]{5}|zzzz", "-s"),
    (r"\w{9}", "-s"),
    (r"^\p{Greek}", "-s"),
    (r"[0-9]{2}\s$", "-s"),
    ("filler 12[0-3]?$", "-s"),
    ("svyyre 12|zzzzzz", "-s"),
    (r"start\nneedle", "-U"),
];

fn compare(sandbox: &Sandbox, client: &mut Client, query: (&str, &str), history: &[String]) {
    let is_listed_folder = |folder: &&str| {
        let is_ignored = || sandbox.program("git").args(["check-ignore", "--no-index", "-q", folder]).status().unwrap();
        let path = sandbox.path(folder);
        path.canonicalize().is_ok_and(|real| real == path && real.is_dir()) && !is_ignored().success()
    };
    // A subfolder comes first, while the server has not yet looked at the rest.
    for folder in ["src/lib", "lib"].into_iter().filter(is_listed_folder) {
        compare_hits(sandbox, client, query, folder, history);
    }
    compare_hits(sandbox, client, query, ".", history);
    let mut files = all_files(client);
    files.retain(|file| !sandbox.path(file).is_symlink());
    assert_eq!(files, ripgrep(sandbox, &["--files"]).lines().collect::<Vec<_>>(), "after {history:#?}");
}

fn compare_hits(sandbox: &Sandbox, client: &mut Client, (pattern, flag): (&str, &str), path: &str, history: &[String]) {
    let arguments = json!({
        "pattern": pattern, "ignoreCase": flag == "-i", "literal": flag == "-F", "multiline": flag == "-U", "limit": 40,
        "path": path,
    });
    let mut found = Vec::new();
    for hit in all_pages(client, "fs_search", arguments, "matches") {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        for (line, content) in (hit["line"].as_u64().unwrap()..).zip(text(&hit["content"]).lines()) {
            found.push(format!("{}:{line}:{content}", text(&hit["file"])));
        }
    }
    // Given a path, ripgrep misreads the ignore rules that are anchored above it.
    let everywhere = ripgrep(sandbox, &["-n", "--no-heading", flag, "-e", pattern]);
    let expected: Vec<_> =
        everywhere.lines().filter(|line| path == "." || line.starts_with(&format!("{path}/"))).collect();
    assert_eq!(found, expected, "{pattern} {flag} in {path} after {history:#?}");
}

fn check(seed: u64, indexed: bool, watched: bool) {
    let (sandbox, mut mutator) = (Sandbox::new(), Mutator::new(seed));
    if indexed {
        enlarge(&sandbox);
    }
    mutator.populate(&sandbox);
    if !watched {
        defeat_watcher(&sandbox);
    }
    let start = || {
        let mut client = logged_client(&sandbox, &[]);
        if indexed {
            wait_for_index(&mut client);
        }
        client
    };
    let (mut client, mut history) = (start(), Vec::new());
    QUERIES.into_iter().for_each(|query| compare(&sandbox, &mut client, query, &history));
    for (step, query) in (1..=rounds(70)).zip(QUERIES.into_iter().cycle()) {
        if step % 23 == 0 {
            drop(client);
            history.extend((0..4).map(|_| format!("while down: {}", mutator.mutate(&sandbox))));
            client = start();
        } else if step % 31 == 0 {
            history.push(mutator.overflow(&sandbox, client.process.id()));
        } else {
            history.extend((0..=step % 3).map(|_| mutator.mutate(&sandbox)));
        }
        compare(&sandbox, &mut client, query, &history[history.len().saturating_sub(8)..]);
        if !watched {
            assert_unwatched(&sandbox);
        }
    }
}

#[test]
fn small_checkout_equals_ripgrep() {
    check(1, false, true);
}

#[test]
fn indexed_checkout_equals_ripgrep() {
    check(2, true, true);
}

#[test]
fn unwatched_checkout_equals_ripgrep() {
    check(3, true, false);
}

/// Worktrees whose files differ from the checkout's, some of them in ways that git's index does not show.
fn varied_worktrees(main: &Sandbox, mutator: &mut Mutator) -> [Sandbox; 5] {
    main.write(".git/info/attributes", "bulk/[12]/* filter=rot13\n");
    let filtered = main.add_worktree("../filtered", &["-c", "filter.rot13.smudge=tr a-z n-za-m"]);
    std::fs::remove_file(main.path(".git/info/attributes")).unwrap();
    let sparse = main.add_worktree("../sparse", &[]);
    sparse.git(&["sparse-checkout", "set", "--sparse-index", "src", "lib", "bulk"]);
    let edited = main.add_worktree("../edited", &[]);
    for number in 100..130 {
        mutator.rewrite_unnoticeably(&edited.path(format!("bulk/{}/{number}.txt", number % 7)));
    }
    let crlf = main.add_worktree("../crlf", &["-c", "core.autocrlf=true"]);
    [filtered, sparse, edited, crlf, main.add_worktree(INNER_WORKTREE, &[])]
}

#[test]
fn each_worktree_equals_ripgrep() {
    let (main, mut mutator) = (Sandbox::new(), Mutator::new(4));
    enlarge(&main);
    mutator.populate(&main);
    let linked = varied_worktrees(&main, &mut mutator);
    let worktrees = Vec::from_iter([&main].into_iter().chain(&linked));
    let start = || {
        let mut agents = Vec::from_iter(worktrees.iter().zip('a'..).map(|(at, name)| at.agent(&name.to_string())));
        agents.iter_mut().for_each(wait_for_index);
        agents
    };
    let (mut agents, mut history) = (start(), Vec::new());
    for (worktree, agent) in worktrees.iter().zip(&mut agents) {
        QUERIES[10..].iter().for_each(|query| compare_hits(worktree, agent, *query, ".", &history));
    }
    let mut random = fastrand::Rng::with_seed(4);
    for (step, query) in (1..=rounds(45)).zip(QUERIES.into_iter().cycle()) {
        let [changed, other] = [(); 2].map(|()| random.usize(..worktrees.len()));
        if step % 20 == 0 {
            drop(agents);
            worktrees.iter().for_each(|worktree| _ = worktree.run(&["stop"]));
            history.extend((0..4).map(|_| format!("while down: {}", mutator.mutate(worktrees[changed]))));
            agents = start();
        } else if step % 6 == 0 {
            // Enough for an overlay, and then for a saved shard that other worktrees can take.
            let (files, word) = (random.usize(60..200), ["needle", "kelvin"][step % 4 / 2]);
            (0..files).for_each(|number| worktrees[changed].write(format!("bulk/{}/{number}.txt", number % 7), word));
            history.push(format!("{word} in {files} files of {changed}"));
        } else {
            history.extend((0..=step % 3).map(|_| mutator.mutate(worktrees[changed])));
        }
        for at in [changed, other] {
            compare(worktrees[at], &mut agents[at], query, &history[history.len().saturating_sub(8)..]);
        }
    }
}
