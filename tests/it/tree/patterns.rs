//! Random regexes and globs must select what ripgrep selects, in an indexed checkout with files of every shape.

use fastrand::Rng;
use serde_json::json;

use super::{all_pages, enlarge, ripgrep, strings, wait_for_index};
use crate::support::{Sandbox, rounds};

const WORDS: [&str; 10] = ["alpha", "Beta", "gamma_x", "délta", "kelp", "(x)", " ", "  ", "42", "\r"];
const ATOMS: [&str; 14] =
    ["alpha", "beta", "gamma", "délta", "kelp", r"\(x\)", " ", ".*", r"\w+", r"\s", r"\d", "[^a]", r"\b", r"[\n4]"];

fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

/// `noise` random characters on each line make the text fill more of the index.
fn text(random: &mut Rng, lines: usize, noise: usize) -> String {
    let mut line = || {
        let noise: String = (0..noise).map(|_| random.alphanumeric()).collect();
        let words: String = (0..random.usize(..5)).map(|_| pick(random, &WORDS)).collect();
        noise + &words
    };
    (0..lines).map(|_| line()).collect::<Vec<_>>().join("\n")
}

fn regex(random: &mut Rng) -> String {
    let mut part = || match random.u8(..6) {
        0 => format!("({}|{})", pick(random, &ATOMS), pick(random, &ATOMS)),
        1 => format!("({})?", pick(random, &ATOMS)),
        _ => pick(random, &ATOMS).into(),
    };
    let middle = [part(), part(), part()].concat();
    // Anchors go only at the ends, since ripgrep 13 gets them wrong elsewhere.
    [pick(random, &["", "", "", "^", r"\A"]), &middle, pick(random, &["", "", "", "$", r"\z"])].concat()
}

#[test]
fn regexes_find_ripgreps_lines() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(7));
    enlarge(&sandbox);
    for (number, (lines, noise)) in [(1, 0), (6, 0), (40, 0), (150, 200), (3, 30_000)].repeat(3).into_iter().enumerate()
    {
        sandbox.write(format!("text/{number}"), text(&mut random, lines, noise));
    }
    let mut client = sandbox.client();
    wait_for_index(&mut client);
    let mut with_hits = 0;
    for _ in 0..rounds(120) {
        let pattern = regex(&mut random);
        // Versions of ripgrep differ on where a text starts and ends under `-U`.
        let is_anchored = pattern.contains(r"\A") || pattern.contains(r"\z");
        let flag = pick(&mut random, if is_anchored { &["-s", "-i"] } else { &["-s", "-i", "-U"] });
        let arguments = json!({"pattern": pattern, "path": "text", "ignoreCase": flag == "-i", "limit": 500});
        let (found, expected) = if flag == "-U" {
            let arguments = json!({"pattern": pattern, "path": "text", "multiline": true, "output": "files"});
            (strings(&client.ok("fs_search", arguments)["files"]), ripgrep(&sandbox, &["-lU", "-e", &pattern, "text"]))
        } else {
            let hits = all_pages(&mut client, "fs_search", arguments, "matches");
            let found = hits.iter().map(|hit| format!("{}:{}:", hit["file"].as_str().unwrap(), hit["line"]));
            (found.collect(), ripgrep(&sandbox, &["-n", "--no-heading", flag, "-e", &pattern, "text"]))
        };
        let expected: Vec<String> = expected.lines().map(|line| line.split_inclusive(':').take(2).collect()).collect();
        assert_eq!(found, expected, "{pattern} {flag}");
        with_hits += usize::from(!found.is_empty());
    }
    assert!(with_hits > 20, "{with_hits}");
}

#[test]
fn globs_find_ripgreps_files() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(8));
    for folder in ["", "src/", "src/rs/", "a.rs.d/", "Src/é/"] {
        for name in ["a.rs", "a.rst", "B.RS", "xrs", "é.rs"] {
            sandbox.write(format!("{folder}{name}"), "");
        }
    }
    // Past this many files, names are matched folder by folder.
    (0..8001).for_each(|number| sandbox.write(format!("src/{number}"), ""));
    let mut client = sandbox.client();
    for _ in 0..rounds(60) {
        let folder = pick(&mut random, &["", "", "src/", "**/", "*/", "**/rs/", "src/**/", "[sS]rc/*/", "a.rs.d/"]);
        let name = pick(&mut random, &["*.rs", "?.rs*", "*rs", "*.{rs,rst}", "[aé]*s", "B*", "*.r[s]", "20?"]);
        let glob = format!("{folder}{name}");
        let found = strings(&client.ok("fs_find", json!({"pattern": glob}))["files"]);
        assert_eq!(found, ripgrep(&sandbox, &["--files", "-g", &glob]).lines().collect::<Vec<_>>(), "{glob}");
    }
}
