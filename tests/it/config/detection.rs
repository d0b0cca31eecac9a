use serde_json::{Value, json};

use super::{agent_with_echoing, info, printed, written_config};
use crate::support::{Client, Sandbox, assert_contains};

const TEST_SCRIPT: &str = r#"{"scripts": {"test": "vitest"}}"#;

#[test]
fn a_web_project_is_described() {
    let package = "\u{feff}{\"name\": \"shop\", \"description\": \"Sells\", \"dependencies\": {\"next\": \"1\"}}\r\n";
    let sandbox = Sandbox::with_files(&[
        ("package.json", package),
        ("tsconfig.json", "{}"),
        ("Dockerfile", ""),
        ("prisma/schema.prisma", ""),
        (".github/workflows/ci.yml", ""),
        (".env", "DATABASE_URL='postgres://localhost/shop'\r\n"),
        ("Readme.md", ""),
        ("CLAUDE.md", ""),
        ("TEAM_HANDOFF.md", ""),
        ("docs/a.md", ""),
    ]);
    let info = info(&mut sandbox.client());
    assert_eq!([&info["project"], &info["name"], &info["description"]], ["shop", "shop", "Sells"]);
    assert_eq!(info["stack"], json!(["node", "typescript", "prisma", "docker", "nextjs"]));
    assert_eq!(
        ["github-actions", "env", "make", "rust"].map(|key| &info["hasConfig"][key]),
        [true, true, false, false]
    );
    assert_eq!(info["enabledTools"], json!(["filesystem", "database", "shell", "git", "memory"]));
    let resources = json!({
        "agents": "CLAUDE.md", "docs": "docs", "handoff": "TEAM_HANDOFF.md", "readme": "Readme.md",
        "schema": "prisma/schema.prisma",
    });
    assert_eq!(info["resources"], resources);
}

#[test]
fn the_name_comes_from_the_manifest_else_the_folder() {
    for (file, text, name) in [
        ("Cargo.toml", "[package]\r\nname = \"crab\"\r\ndescription.workspace = true", "crab"),
        ("pyproject.toml", "[project]\nname = 'snake'", "snake"),
        ("pyproject.toml", "[tool.poetry]\nname = 'poem'", "poem"),
        ("go.mod", "// ours\nmodule example.com/gopher // why\n", "example.com/gopher"),
        ("package.json", "{\"name\": ", "app"),
        ("package.json", "[7]", "app"),
        ("Cargo.toml", "[[[", "app"),
    ] {
        assert_eq!(info(&mut Sandbox::with_files(&[(file, text)]).client())["project"], name);
    }
}

#[track_caller]
fn check_lines(files: &[(&str, &str)], expected: &[(&str, &str)]) -> Value {
    let commands = written_config(&Sandbox::with_files(files), &[])["tools"]["shell"]["commands"].take();
    for (name, line) in expected {
        assert_eq!(commands[name].get("run").unwrap_or(&commands[name]), line, "{name} in {commands}");
    }
    commands
}

#[test]
fn commands_follow_the_manifests_and_lock_files() {
    let commands = check_lines(&[("package.json", TEST_SCRIPT)], &[("install", "npm install")]);
    assert_eq!(commands["test"], json!({"run": "npm run test --", "timeout": 1800, "args": true, "share": true}));
    check_lines(&[("package.json", TEST_SCRIPT), ("../pnpm-lock.yaml", "")], &[("test", "pnpm run test")]);
    check_lines(
        &[("package.json", TEST_SCRIPT), ("yarn.lock", ""), ("../pnpm-lock.yaml", "")],
        &[("test", "yarn run test")],
    );
    check_lines(&[("package.json", r#"{"scripts": {"a; b": "x"}}"#)], &[("a; b", "npm run 'a; b'")]);
    let scripts = r#"{"scripts": {"test:unit": "x", "dev": "x"}}"#;
    let commands = check_lines(&[("package.json", scripts)], &[("test:unit", "npm run test:unit --")]);
    assert_eq!((&commands["test:unit"]["args"], &commands["dev"]), (&json!(true), &json!("npm run dev")));
    check_lines(&[("go.mod", "module a")], &[("test", "go test ./..."), ("install", "go mod download")]);
    check_lines(&[("pyproject.toml", ""), ("uv.lock", "")], &[("test", "uv run pytest"), ("install", "uv sync")]);
    check_lines(&[("requirements.txt", "")], &[("install", "python3 -m pip install -r requirements.txt")]);
    check_lines(
        &[("package.json", TEST_SCRIPT), ("Cargo.toml", "")],
        &[("test", "npm run test --"), ("cargo:test", "cargo test"), ("lint", "cargo clippy")],
    );
}

#[test]
fn only_plain_targets_are_commands() {
    let makefile = "CC := gcc\r\nURL = http://a\n.PHONY: all\nall docs: a.o\r\n\techo a: b\n%.o: %.c\nout/a.o: b\n\
                    # note: this\ndefine T\ninner: x\nendef\nbuild::\n\tcargo build --release\n";
    let justfile = "set shell := ['sh']\nv := '1'\n[private]\nhidden:\n  x\n_also:\n@greet who='a':\n  echo\n";
    let sandbox = Sandbox::with_files(&[("Makefile", makefile), ("justfile", justfile)]);
    assert_eq!(info(&mut sandbox.client())["availableCommands"], json!(["all", "build", "docs", "greet"]));
}

#[test]
fn risky_commands_wait_for_the_config() {
    let scripts = json!({"scripts": {"db:reset": "x", "ship": "git push", "dropdown": "x", "releases": "x"}});
    let sandbox =
        Sandbox::with_files(&[("package.json", &scripts.to_string()), ("Makefile", "up:\n\t./bin/deploy prod\n")]);
    let mut client = sandbox.client();
    let found = info(&mut client);
    assert_eq!(found["availableCommands"], json!(["dropdown", "install", "releases"]));
    assert_eq!(found["withheldCommands"], json!(["db:reset", "ship", "up"]));
    client.err("shell_run", json!({"command": "ship"}), "ship");
    assert_contains(&sandbox.succeed(&["check"]), "db:reset, ship, up");

    sandbox.write("better-mcp.json", r#"{"tools": {"shell": {"commands": {"ship": "true"}}}}"#);
    assert_eq!(info(&mut sandbox.client())["availableCommands"], json!(["ship"]));
}

#[test]
fn each_agent_brings_its_own_database() {
    let sandbox = Sandbox::with_files(&[]);
    let has_database = |client: &mut Client| client.tool_names().contains(&"db_query".into());
    let mut first = sandbox.agent("first");
    let mut second = Client::start(sandbox.command(&["run", "--workspace"]).env("DATABASE_URL", "sqlite:a.db"));
    assert_eq!([has_database(&mut first), has_database(&mut second)], [false, true]);
}

#[test]
fn a_risk_behind_an_install_hook_or_a_line_in_the_first_column_is_seen() {
    let scripts = json!({"scripts": {"postinstall": "prisma migrate deploy"}}).to_string();
    let makefile = "ship:\nifdef CI\n\tgit push\nendif\nfine:\n\techo a\n\n# Deploy it\n\
                    out:\n\techo a\n# send it\n\tgit push\n";
    let sandbox = Sandbox::with_files(&[("package.json", &scripts), ("Makefile", makefile)]);
    let found = info(&mut sandbox.client());
    assert_eq!(found["availableCommands"], json!(["fine"]));
    assert_eq!(found["withheldCommands"], json!(["install", "out", "postinstall", "ship"]));
}

#[test]
fn a_command_that_leads_to_a_risky_one_is_withheld_too() {
    let scripts = json!({"scripts": {
        "deploy": "x", "ship": "npm run deploy", "friday": "tsc && pnpm ship", "weekly": "yarn run 'friday'",
        "site:up": "git push", "site": "run-s site:*", "both": "concurrently \"npm:weekly\"", "cross": "make -s up",
        "build": "rsync --delete dist www:", "bundle": "vite build; npm run ping; echo ship", "ping": "npm run pong",
        "pong": "npm run ping",
    }});
    let makefile = "up: out/sent\nout/sent:\n\tgit push\nall: docs \\\n  up\nagain:\n\t@$(MAKE) all\n\
                    js:\n\tnpm run weekly\ndocs: target/release/gen ## Not up\n\techo up\n\
                    target/release/gen: reset.h\n\tcc gen.c\n";
    let justfile = "[private]\nsend:\n  git push\ngo: (send)\nlater:\n  just go\nfine:\n  echo go\n";
    let sandbox =
        Sandbox::with_files(&[("package.json", &scripts.to_string()), ("Makefile", makefile), ("justfile", justfile)]);
    let found = info(&mut sandbox.client());
    assert_eq!(found["availableCommands"], json!(["bundle", "docs", "fine", "install", "ping", "pong"]));
    let withheld = "again all both build cross deploy friday go js later ship site site:up up weekly";
    assert_eq!(found["withheldCommands"], json!(withheld.split(' ').collect::<Vec<_>>()));
}

#[test]
fn the_declared_package_manager_beats_a_leftover_lock_file() {
    let root = r#"{"packageManager": "pnpm@9.1.0+sha512.ab", "workspaces": ["web"], "scripts": {"test": "x"}}"#;
    let own = r#"{"devEngines": {"packageManager": {"name": "yarn"}}, "scripts": {"test": "x"}}"#;
    let sandbox = Sandbox::with_files(&[
        ("package.json", root),
        ("package-lock.json", ""),
        ("web/package.json", TEST_SCRIPT),
        ("web/package-lock.json", ""),
        ("example/package.json", TEST_SCRIPT),
        ("example/package-lock.json", ""),
        ("example/better-mcp.json", r#"{"tools": {"shell": {}}}"#),
        ("own/package.json", own),
        ("own/better-mcp.json", r#"{"tools": {"shell": {}}}"#),
    ]);
    let mut agent = agent_with_echoing(&sandbox, &["npm", "pnpm", "yarn", "bun"]);
    let run = ["app", "web", "example", "own"].map(|project| printed(&mut agent, project, "test", &[]));
    assert_eq!(run, ["pnpm run test", "pnpm run test", "npm run test --", "yarn run test"]);
    sandbox.write("package.json", root.replace("pnpm", "bun"));
    assert_eq!(printed(&mut agent, "web", "test", &[]), "bun run test");
    check_lines(
        &[("pyproject.toml", "[tool.poetry]"), ("uv.lock", ""), ("poetry.lock", "")],
        &[("test", "poetry run pytest")],
    );
}

#[test]
fn a_broken_manifest_is_reported_until_it_is_mended() {
    for (file, broken, cause, mended) in [
        ("package.json", "{\"scripts\": {\n\"test\": \"x\",}}", "trailing comma at line 2", TEST_SCRIPT),
        ("package.json", "[7]", "expected a map", "{}"),
        ("Cargo.toml", "[package]\nname = ", "line 2", ""),
        ("pyproject.toml", "[[[", "line 1", ""),
        ("pom.xml", "<project>\n</projekt>", "2:1", "<project/>"),
    ] {
        let sandbox = Sandbox::with_files(&[(file, broken)]);
        let mut client = sandbox.client();
        let notices = client.call("project_info", json!({})).notices;
        assert_contains(&notices, &format!("{file} cannot be read"));
        assert_contains(&notices, cause);
        client.err("shell_run", json!({"command": "unit"}), cause);
        assert_contains(&sandbox.succeed(&["check"]), cause);
        sandbox.write(file, mended);
        assert_eq!(client.call("project_info", json!({})).notices, "");
    }
    let sandbox = Sandbox::with_files(&[("pnpm-workspace.yaml", "packages: [a")]);
    assert_contains(&sandbox.agent("a").call("project_info", json!({})).notices, "pnpm-workspace.yaml cannot be read");
}
