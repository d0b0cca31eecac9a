//! Three agents take a pnpm workspace from one checkout to three branches and back, through the tools alone.

use serde_json::json;

use super::edit;
use crate::support::{Client, Sandbox, assert_contains, columns, succeed, with_tools};

const PRICES: &str = "const ms = require('ms');\n\nexports.currency = 'USD';\n\nexports.validFor = ms('1h');\n";

fn monorepo() -> Sandbox {
    let package =
        |name: &str, dependencies| json!({"name": name, "version": "1.0.0", "dependencies": dependencies}).to_string();
    let user =
        |name: &str| format!("const prices = require('prices');\n\nexports.label = '{name} ' + prices.currency;\n");
    let sandbox = Sandbox::with_files(&[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"name": "shop", "private": true, "scripts": {"test": "node labels.js"}}"#),
        ("pnpm-workspace.yaml", "packages:\n  - packages/*\n"),
        ("labels.js", "console.log(require('./packages/api').label, '|', require('./packages/web').label);\n"),
        ("packages/prices/package.json", &package("prices", json!({"ms": "2.1.3"}))),
        ("packages/prices/index.js", PRICES),
        ("packages/api/package.json", &package("api", json!({"prices": "workspace:*"}))),
        ("packages/api/index.js", &user("api")),
        ("packages/web/package.json", &package("web", json!({"prices": "workspace:*"}))),
        ("packages/web/index.js", &user("web")),
    ]);
    succeed(with_tools(sandbox.program("pnpm").arg("install")));
    sandbox.commit_all("Start");
    sandbox
}

#[track_caller]
fn check_test_prints(agent: &mut Client, labels: &str) {
    let run = agent.ok("shell_run", json!({"command": "test"}));
    assert_eq!(run["exitCode"], 0, "{run}");
    assert_contains(run["stdout"].as_str().unwrap(), labels);
}

#[test]
fn from_one_checkout_to_three_branches_and_back_with_a_conflict_that_is_seen_coming() {
    let sandbox = monorepo();
    let names = ["ann", "bob", "cy"];
    let mut team =
        names.map(|name| Client::start(with_tools(sandbox.command(&["run", "-w"]).env("BETTER_MCP_AGENT", name))));
    let prices = "packages/prices/index.js";

    team[0].ok("fs_edit", edit(prices, "USD", "EUR"));
    team[1].ok("fs_edit", edit("packages/api/index.js", "'api ", "'API "));
    team[2].ok("fs_edit", edit("packages/web/index.js", "'web ", "'WEB "));
    for (agent, name) in team.iter_mut().zip(names) {
        agent.ok("git_worktree", json!({"branch": name, "move": true}));
    }
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    let [ann, bob, cy] = &mut team;
    check_test_prints(ann, "api EUR | web EUR");
    check_test_prints(bob, "API USD | web USD");
    check_test_prints(cy, "api USD | WEB USD");

    assert_eq!(cy.call("fs_edit", edit(prices, "1h", "2h")).notices, "");
    let announced = bob.call("fs_edit", edit(prices, "USD", "GBP")).notices;
    assert_contains(&announced, "branch `ann` (agent `ann`)");
    let with = |branch| json!([{"branch": branch, "files": [prices]}]);
    assert_eq!(
        columns(&cy.ok("git_worktree", json!({}))["worktrees"], &["branch", "conflicts"]),
        json!([["main", []], ["ann", with("bob")], ["bob", with("ann")], ["cy", []]])
    );

    let landing = json!({"verify": "test"});
    for agent in [&mut *ann, &mut *cy] {
        agent.ok("git_commit", json!({"message": "Change"}));
        assert_eq!(agent.ok("git_merge", landing.clone())["branch"], "main");
    }
    bob.ok("git_commit", json!({"message": "Change"}));
    assert_eq!(bob.ok("git_merge", landing.clone()), json!({"conflicts": [prices]}));
    assert_contains(bob.call("fs_read", json!({"path": prices})).ok(), "<<<<<<<");
    let resolved = PRICES.replace("USD", "EUR/GBP").replace("1h", "2h");
    bob.ok("fs_write", json!({"path": prices, "content": resolved}));
    bob.ok("git_commit", json!({"message": "Take both currencies"}));
    assert_eq!(bob.ok("git_merge", landing)["branch"], "main");

    for (agent, name) in team.iter_mut().zip(names) {
        agent.ok("git_worktree", json!({"branch": name, "remove": true}));
        check_test_prints(agent, "API EUR/GBP | WEB EUR/GBP");
    }
    assert_eq!([sandbox.git(&["status", "--short"]), sandbox.git(&["branch", "--no-merged"])], ["", ""]);
    assert_eq!((sandbox.read(prices), sandbox.git(&["worktree", "list"]).lines().count()), (resolved, 1));
}
