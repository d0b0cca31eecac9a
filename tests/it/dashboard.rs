//! The dashboard in headless browsers. The tests themselves are in `tests/browser/`.

use crate::support::{BINARY, Sandbox};

fn run_in(browser: &str) {
    let sandbox = Sandbox::new();
    let mut node = sandbox.program("node");
    // In one process, all files share a browser.
    node.args(["--test", "--test-isolation=none", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/browser/*.test.mjs")]);
    node.env("BETTER_MCP_BINARY", BINARY).env("BROWSER", browser);
    let passed_on = ["CHROMIUM", "FIREFOX", "SCREENSHOTS", "TEST_POSTGRES_URL"];
    node.envs(passed_on.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    let output = node.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn a_person_watches_and_answers_agents_in_chromium() {
    run_in("chromium");
}

#[test]
fn a_person_watches_and_answers_agents_in_firefox() {
    run_in("firefox");
}
