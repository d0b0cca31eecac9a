//! Runs with `mine`, and what a failed run without it is told.

use serde_json::{Value, json};

use super::{call_mine, copy_of, mine, repository, team};
use crate::files::{editing, writing};
use crate::support::{Sandbox, assert_contains, eventually};

fn shop() -> Sandbox {
    let files = [
        (".gitignore", "__pycache__\n"),
        ("prices.py", "def price():\n    return 2\n\n\n\n\ndef tax():\n    return 1\n"),
        ("cart.py", "from prices import price\n\nTOTAL = price()\n"),
        ("check.py", "import cart\n\nprint(cart.TOTAL)\n"),
    ];
    repository(&files, json!({"test": "python3 check.py"}))
}

fn test(is_mine: bool) -> Value {
    json!({"command": "test", "mine": is_mine})
}

#[test]
fn anothers_half_done_rename_fails_only_the_plain_run_which_says_why() {
    let sandbox = shop();
    let [mut ann, mut bob] = team(&sandbox);
    bob.ok("fs_edit", editing("prices.py", "def price", "def unit_price"));
    ann.ok("fs_edit", editing("cart.py", "price()", "price() * 3"));

    let plain = ann.call("shell_run", test(false));
    assert_eq!(plain.json()["exitCode"], 1);
    ["`bob`", "prices.py", "mine"].iter().for_each(|part| assert_contains(&plain.notices, part));
    assert!(!plain.notices.contains("cart.py"), "{}", plain.notices);

    let own = ann.call("shell_run", test(true));
    assert_eq!((&own.json()["stdout"], own.notices.as_str()), (&json!("6"), ""));
    // A line that fails for its own reasons, as a search with no hit does, is told nothing.
    assert_eq!(ann.call("shell_raw", json!({"command": "grep -q nothing cart.py"})).notices, "");
    assert_contains(&ann.call("shell_raw", json!({"command": "python3 check.py"})).notices, "`bob`");
}

#[test]
fn using_anothers_uncommitted_function_fails_with_the_checkouts_paths() {
    let sandbox = shop();
    let [mut ann, mut bob] = team(&sandbox);
    bob.ok("fs_edit", editing("prices.py", "def tax", "def discount():\n    return 5\n\n\ndef tax"));
    ann.ok("fs_write", writing("extra.py", "from prices import discount\n"));
    ann.ok("fs_edit", editing("check.py", "import cart", "import cart, extra"));
    assert_eq!(ann.ok("shell_run", test(false))["exitCode"], 0);

    let result = ann.ok("shell_run", test(true));
    assert_eq!(result["exitCode"], 1);
    let traceback = result["stderr"].as_str().unwrap();
    assert_contains(
        traceback,
        &format!("cannot import name 'discount' from 'prices' ({})", sandbox.path("prices.py").display()),
    );
    assert!(!traceback.contains("copies"), "{traceback}");
    assert_eq!(
        mine(&mut ann, &format!("grep -c def {0}/prices.py \"{0}/cart.py\" -h", sandbox.root.display())),
        "2\n0"
    );
}

#[test]
fn what_a_run_changes_comes_back_as_the_callers_unless_it_collides() {
    let sandbox = shop();
    let [mut ann, mut bob] = team(&sandbox);
    bob.ok("fs_edit", editing("prices.py", "return 1", "return 10"));
    bob.ok("fs_edit", editing("cart.py", "TOTAL", "SUM"));

    let line = "sed -i.old 's/return 2/return 20/; s/TOTAL =/ALL =/' prices.py cart.py; rm *.old check.py; mkdir new; echo x > new/file";
    let reply = call_mine(&mut ann, line);
    assert_eq!(reply.json()["changed"], json!(["check.py", "new/file", "prices.py"]));
    assert_contains(&reply.notices, "cart.py");
    assert_eq!(sandbox.read("prices.py"), "def price():\n    return 20\n\n\n\n\ndef tax():\n    return 10\n");
    assert_contains(&sandbox.read("cart.py"), "SUM =");
    let owners = ann.ok("git_status", json!({}))["owners"].take();
    assert_eq!([&owners["new/file"], &owners["prices.py"]], [&json!(["ann"]), &json!(["ann", "bob"])]);
    assert_eq!(mine(&mut ann, "cat new/file; grep -c TOTAL cart.py; test ! -e check.py"), "x\n1");

    ann.ok("fs_undo", json!({"changeId": reply.json()["changeId"]}));
    assert_eq!(mine(&mut ann, "ls"), "better-mcp.json\ncart.py\ncheck.py\nprices.py");
}

#[test]
fn an_agent_that_is_alone_with_its_own_lines_runs_in_place() {
    let sandbox = shop();
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_edit", editing("cart.py", "price()", "price() * 3"));
    assert_eq!(copy_of(&mut ann), sandbox.root);
    assert_eq!(call_mine(&mut ann, "echo x > made").json()["changed"], json!(["made"]));

    sandbox.write("persons.txt", "a note");
    assert!(copy_of(&mut ann).starts_with(&sandbox.state));
}

#[test]
fn a_background_job_keeps_its_copy_and_merges_back_when_it_ends() {
    let sandbox = shop();
    let [mut ann, _bob] = team(&sandbox);
    let go = sandbox.base.join("go");
    let line = format!("pwd | tr / :; until [ -e {} ]; do sleep 0.02; done; ls > seen", go.display());
    let job = ann.ok("shell_bg_start", json!({"command": line, "mine": true}));
    ann.ok("fs_write", writing("later.txt", "x"));
    let second = mine(&mut ann, "test -e later.txt; pwd | tr / :");

    std::fs::write(go, "").unwrap();
    let result = ann.ok("shell_bg_status", json!({"jobId": job["jobId"], "wait": 80}));
    assert_ne!(result["stdout"], second);
    assert_eq!(result["changed"], json!(["seen"]));
    assert!(!sandbox.read("seen").contains(".txt"));
}

#[test]
fn agents_do_not_share_runs_of_their_own_lines() {
    let sandbox = shop();
    let gate = format!("echo >> {0}/runs; until [ -e {0}/go ]; do sleep 0.02; done; ls *.txt", sandbox.base.display());
    let config = json!({"tools": {"fs": {}, "shell": {"commands": {"list": {"run": gate, "share": true}}}}});
    sandbox.write("better-mcp.json", config.to_string());
    sandbox.trust();
    let [mut ann, mut bob] = team(&sandbox);
    ann.ok("fs_write", writing("anns.txt", ""));
    let start = |client: &mut crate::support::Client, is_mine| {
        client.ok("shell_run", json!({"command": "list", "mine": is_mine, "wait": 0}))["jobId"].take()
    };
    let jobs = [start(&mut ann, true), start(&mut bob, true), start(&mut bob, false)];
    eventually("three runs", || std::fs::read(sandbox.base.join("runs")).is_ok_and(|runs| runs.len() == 3));
    sandbox.write("../go", "");
    let printed = jobs.map(|job| ann.ok("shell_bg_status", json!({"jobId": job, "wait": 80}))["stdout"].take());
    assert_eq!(printed, ["anns.txt", "bobs.txt", "anns.txt\nbobs.txt"]);
}

#[test]
fn the_guard_stops_no_line_that_runs_in_a_copy() {
    let sandbox = shop();
    let [mut ann, _bob] = team(&sandbox);
    ann.err("shell_raw", json!({"command": "git clean -fd"}), "bob");
    mine(&mut ann, "git clean -fd");
    assert_eq!(sandbox.read("bobs.txt"), "unfinished\n");
}

#[test]
fn it_needs_a_repository() {
    let sandbox = Sandbox::with_config(json!({"tools": {"shell": {"allowRaw": true}}}));
    call_mine(&mut sandbox.client(), "true").err("not a git repository");
}
