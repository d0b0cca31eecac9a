use serde_json::json;

use super::{agent_in, info, project_names};
use crate::support::{Sandbox, assert_contains, succeed};

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    assert_eq!(project_names(&mut Sandbox::with_files(files).agent("a")), expected);
}

#[test]
fn declared_members_are_found() {
    check(
        &[
            ("Cargo.toml", "[workspace]\nmembers = ['crates/*', './cli/', 'gone']\nexclude = ['crates/old']"),
            ("crates/core/Cargo.toml", "[package]\nname = 'engine'"),
            ("crates/broken/Cargo.toml", "[[["),
            ("crates/old/Cargo.toml", ""),
            ("crates/notes/a.md", ""),
            ("cli/Cargo.toml", ""),
            ("undeclared/Cargo.toml", ""),
        ],
        &["app", "cli", "broken", "engine"],
    );
    check(
        &[
            ("pnpm-workspace.yaml", "packages:\r\n  - 'libs/**'\r\n  - '!**/test/**' # fixtures\r\n"),
            ("libs/a/b/package.json", r#"{"name": "@x/b"}"#),
            ("libs/a/test/f/package.json", "{}"),
            ("libs/a/node_modules/m/package.json", "{}"),
        ],
        &["app", "@x/b"],
    );
    check(
        &[
            ("package.json", r#"{"name": "top", "workspaces": {"packages": ["ui-*", "../outside"]}}"#),
            ("ui-kit/package.json", "{}"),
            ("other/package.json", "{}"),
            ("../outside/package.json", "{}"),
        ],
        &["top", "ui-kit"],
    );
    check(
        &[
            ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['py/*']"),
            ("py/a/pyproject.toml", ""),
            ("go.work", "go 1.22\nuse ./one\nuse (\n\t\"./two\" // (why)\n)\nreplace x => ./three\n"),
            ("one/go.mod", ""),
            ("two/go.mod", ""),
            ("three/go.mod", ""),
        ],
        &["app", "one", "a", "two"],
    );
}

#[test]
fn without_members_three_levels_are_scanned() {
    check(
        &[
            (".gitignore", "dist/\ncloned/\n"),
            ("a/b/third/go.mod", ""),
            ("a/b/c/fourth/go.mod", ""),
            ("cloned/.git/HEAD", ""),
            ("a/dist/package.json", "{}"),
            ("node_modules/m/package.json", "{}"),
        ],
        &["app", "third", "cloned"],
    );
}

#[test]
fn colliding_names_become_paths() {
    let named = |name| json!({"name": name}).to_string();
    check(
        &[("x/package.json", &named("same")), ("y/z/package.json", &named("same")), ("app/package.json", "{}")],
        &["app", "./app", "x", "y/z"],
    );
}

fn monorepo() -> Sandbox {
    let sandbox = Sandbox::with_files(&[
        ("services/api/package.json", r#"{"name": "api"}"#),
        ("services/api/Makefile", "where:\n\t@pwd\n"),
        ("services/api/src/a.ts", ""),
        ("web/package.json", "{}"),
    ]);
    sandbox.commit_all("Start");
    sandbox
}

#[test]
fn an_agent_starts_in_the_project_that_holds_its_folder() {
    let sandbox = monorepo();
    let (mut api, mut top) = (agent_in(&sandbox, "services/api/src"), agent_in(&sandbox, "services"));
    assert_eq!([&info(&mut api)["project"], &info(&mut top)["project"]], ["api", "app"]);
    assert_eq!(api.ok("fs_read", json!({"path": "../../web/package.json"}))["content"], "{}");
    let run = top.ok("shell_run", json!({"command": "where", "project": "services/api"}));
    assert_eq!(run["stdout"], json!(sandbox.path("services/api")));
}

#[test]
fn a_list_of_projects_reaches_past_a_repository_and_into_its_worktrees() {
    let sandbox = monorepo();
    sandbox.git(&["worktree", "add", "-q", "trees/fix"]);
    assert_eq!(project_names(&mut sandbox.agent("a")), ["app", "api", "web"]);
    sandbox.succeed(&["stop"]);

    sandbox.write("../better-mcp.json", r#"{"projects": [{"name": "listed", "root": "app/web"}]}"#);
    assert_eq!(project_names(&mut agent_in(&sandbox, "web")), ["listed"]);
    assert_eq!(project_names(&mut agent_in(&sandbox, "trees/fix/web")), ["listed"]);
    succeed(sandbox.command(&["stop"]).current_dir(sandbox.path("trees/fix")));
}

#[test]
fn members_inherit_the_root_config_and_follow_their_own() {
    let sandbox = monorepo();
    sandbox.write("better-mcp.json", r#"{"tools": {"shell": {"commands": {"where": "echo top", "all": "true"}}}}"#);
    sandbox.write("web/better-mcp.json", r#"{"project": "site", "tools": {"shell": {"commands": {"own": "true"}}}}"#);
    sandbox.write("typo/better-mcp.json", r#"{"tool": {}}"#);
    sandbox.write("strict/better-mcp.json", r#"{"auth": {"mode": "interactive"}}"#);
    let mut api = agent_in(&sandbox, "services/api");
    assert_eq!(info(&mut api)["enabledTools"], json!(["shell", "git", "memory"]));
    assert_eq!(info(&mut api)["availableCommands"], json!(["all", "install", "where"]));
    assert_eq!(api.ok("shell_run", json!({"command": "where"}))["stdout"], json!(sandbox.path("services/api")));
    assert_eq!(api.ok("project_info", json!({"project": "site"}))["availableCommands"], json!(["all", "own", "where"]));
    api.err("project_info", json!({"project": "typo"}), "Did you mean `tools`?");
    api.err("project_info", json!({"project": "strict"}), "Move `auth`");
}

#[test]
fn five_hundred_projects_are_paged_and_briefly_introduced() {
    let sandbox = Sandbox::with_files(&[("package.json", r#"{"workspaces": ["p/*"]}"#)]);
    for number in 0..500 {
        sandbox.write(format!("p/n{number:03}/package.json"), r#"{"scripts": {"test": "x"}}"#);
    }
    let mut agent = sandbox.agent("a");
    let instructions = agent.handshake["instructions"].as_str().unwrap();
    assert!(instructions.contains("501 projects") && instructions.len() < 1500, "{instructions}");
    let first = agent.call("workspace_list_projects", json!({}));
    let count = first.json().as_array().unwrap().len();
    assert_contains(&first.notices, &format!("offset={count}"));
    let second = agent.ok("workspace_list_projects", json!({"offset": count}));
    assert_eq!(second[0]["name"], format!("n{:03}", count - 1));
    assert_eq!(agent.ok("workspace_list_projects", json!({"filter": "P/N49"})).as_array().unwrap().len(), 10);
}

#[test]
fn other_languages_beside_a_workspace_are_projects() {
    let sandbox = Sandbox::with_files(&[
        ("package.json", r#"{"workspaces": ["apps/*"]}"#),
        ("apps/web/package.json", "{}"),
        ("apps/web/fixtures/Cargo.toml", ""),
        ("apps/worker/go.mod", ""),
        ("docs/requirements.txt", ""),
        ("examples/basic/package.json", "{}"),
        ("services/api/pyproject.toml", ""),
    ]);
    sandbox.commit_all("Start");
    let mut agent = agent_in(&sandbox, "services/api");
    assert_eq!(project_names(&mut agent), ["app", "web", "worker", "api"]);
    assert_eq!(info(&mut agent)["project"], "api");
}

#[test]
fn a_folder_that_git_ignores_in_any_way_is_no_project() {
    for root_manifest in ["{}", r#"{"workspaces": ["*/*"]}"#] {
        let sandbox = Sandbox::with_files(&[("package.json", root_manifest), (".gitignore", "/listed/\n{kept,x}/\n")]);
        sandbox.git(&["init", "-q"]);
        sandbox.write(".git/info/exclude", "excluded/\n");
        sandbox.write("../home/.config/git/ignore", "personal\n");
        for folder in ["excluded/a", "personal/b", "listed/c", "kept/d"] {
            sandbox.write(format!("{folder}/package.json"), "{}");
        }
        assert_eq!(project_names(&mut sandbox.agent("a")), ["app", "d"], "{root_manifest}");
    }
}

#[test]
fn a_missing_command_is_looked_for_in_the_projects_around() {
    let sandbox = monorepo();
    sandbox.write("package.json", r#"{"name": "top", "scripts": {"test": "x"}}"#);
    let mut web = agent_in(&sandbox, "web");
    web.err("shell_run", json!({"command": "test"}), r#"Project `top` has it: pass project="top"."#);
    web.err("shell_run", json!({"command": "where", "project": "top"}), "Project `api` has it");
}

#[test]
fn the_input_of_tests_is_no_project() {
    let files = ["testdata/a", "src/fixtures/b", "third_party/c", "test/packages/d", "tests/e2e", "examples/e"];
    let files = files.map(|folder| format!("{folder}/package.json"));
    let mut files = Vec::from(files.each_ref().map(|file| (file.as_str(), "{}")));
    files.push(("testdata/meant/better-mcp.json", "{}"));
    check(&files, &["app", "e", "meant", "e2e"]);
}

#[test]
fn the_list_of_projects_follows_each_kind_of_change_on_a_watched_checkout() {
    let sandbox = crate::owners::repository(&[
        ("package.json", r#"{"name": "top", "workspaces": ["p/*"]}"#),
        ("p/a/package.json", r#"{"name": "a"}"#),
        ("p/a/index.js", ""),
        (".gitignore", "none\n"),
    ]);
    let mut ann = sandbox.agent("ann");
    ann.ok("fs_search", json!({"pattern": "top"}));
    for (path, content, expected) in [
        ("p/a/index.js", "changed", json!(["top", "a"])),
        ("p/a/package.json", r#"{"name": "b"}"#, json!(["top", "b"])),
        ("p/c/package.json", r#"{"name": "c"}"#, json!(["top", "b", "c"])),
        (".gitignore", "p/a\n", json!(["top", "c"])),
    ] {
        crate::support::let_timestamps_age();
        ann.ok("workspace_list_projects", json!({}));
        sandbox.write(path, content);
        assert_eq!(crate::support::each(&ann.ok("workspace_list_projects", json!({})), "name"), expected, "{path}");
    }
}
