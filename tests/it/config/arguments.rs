//! `args` narrow a command, and never start another.

use serde_json::json;

use super::{add_echoing_program, agent_with_echoing, printed};
use crate::support::{Client, Sandbox};

const MAKEFILE: &str = "test: $(FIRST)\n\t@echo tested $(ONLY)\nship:\n\ttouch deploy.ran\nother:\n\ttouch other.ran\n";

#[track_caller]
fn assert_refused(client: &mut Client, command: &str, all_args: &[&[&str]]) {
    for args in all_args {
        for tool in ["shell_run", "shell_bg_start"] {
            client.err(
                tool,
                json!({"command": command, "args": args}),
                &format!("could make `{command}` start something else"),
            );
        }
    }
}

#[test]
fn make_gets_no_other_target() {
    let sandbox = Sandbox::with_files(&[("Makefile", MAKEFILE)]);
    for is_configured in [false, true] {
        if is_configured {
            sandbox.succeed(&["init"]);
        }
        let mut client = sandbox.client();
        let refused: &[&[&str]] = &[
            &["ship"],
            &["other"],
            &["--", "ship"],
            &["-j", "ship"],
            &["-fother.mk"],
            &["-C", "sub"],
            &["--eval=test: ship"],
            &["-kEtest:ship"],
            &["FIRST=ship"],
            &["ONLY=; make other"],
            &["ONLY=$(shell make other)"],
            &["ONLY!=make other"],
            &["SHELL=./other.sh"],
            &["MAKEFLAGS=-Etest:other"],
        ];
        assert_refused(&mut client, "test", refused);
        let args = ["-j", "2", "-k", "--jobs=2", "ONLY=tests/test_delete.py -v"];
        assert_eq!(printed(&mut client, "app", "test", &args), "tested tests/test_delete.py -v");
    }
    assert!(!sandbox.path("deploy.ran").exists() && !sandbox.path("other.ran").exists());
}

#[test]
fn a_line_that_leaves_the_target_to_its_arguments_gets_them() {
    let commands =
        json!({"any": {"run": "make -s", "args": true}, "placed": {"run": "make -s test \"$@\"", "args": true}});
    let config = json!({"tools": {"shell": {"commands": commands}}}).to_string();
    let sandbox = Sandbox::with_files(&[("Makefile", "test:\nother:\n\techo other\n"), ("better-mcp.json", &config)]);
    let mut client = sandbox.client();
    assert_eq!(["any", "placed"].map(|name| printed(&mut client, "app", name, &["other"])), ["other", "other"]);
}

#[test]
fn just_gets_only_the_recipes_own_parameters() {
    let justfile = "test:\n  x\nlint path='a b:c' $mode=(a + 'b'):\n  x\ncheck *rest:\n  x\nship:\n  git push\n";
    let sandbox = Sandbox::with_files(&[("justfile", justfile)]);
    let mut agent = agent_with_echoing(&sandbox, &["just"]);
    assert_refused(&mut agent, "test", &[&["ship"]]);
    assert_refused(&mut agent, "lint", &[&["a", "b", "ship"], &["a; just ship"]]);
    assert_eq!(printed(&mut agent, "app", "lint", &["a", "b"]), "just lint a b");
    assert_eq!(printed(&mut agent, "app", "check", &["-k", "a", "ship"]), "just check -k a ship");
}

#[test]
fn gradle_and_maven_get_options_and_no_tasks() {
    let sandbox = Sandbox::with_files(&[("build.gradle", ""), ("pom.xml", "<project/>")]);
    let mut agent = agent_with_echoing(&sandbox, &["gradle", "mvn"]);
    let refused: &[&[&str]] = &[&["publish"], &["--info", "pub"], &["-Iinit.gradle"], &["--tests", "--init-script=a"]];
    assert_refused(&mut agent, "gradle:test", refused);
    assert_refused(&mut agent, "maven:test", &[&["deploy"], &["-q", "release:perform"], &["-fother.xml"]]);
    assert_eq!(printed(&mut agent, "app", "gradle:test", &["--tests", "a.B", "-Pci"]), "gradle test --tests a.B -Pci");
    assert_eq!(printed(&mut agent, "app", "maven:test", &["-Dtest=A#b", "-pl", "x"]), "mvn -B test -Dtest=A#b -pl x");
}

#[test]
fn arguments_are_followed_through_scripts() {
    let scripts = json!({"scripts": {
        "test": "true && CI=1 make test", "test:all": "npm run test:unit", "test:unit": "echo unit",
        "build": "turbo run build", "lint": "dotenv -e .env -- turbo run lint", "check": "npm run check",
    }});
    let sandbox = Sandbox::with_files(&[("package.json", &scripts.to_string()), ("Makefile", MAKEFILE)]);
    let mut agent = agent_with_echoing(&sandbox, &["turbo"]);
    assert_refused(&mut agent, "test", &[&["ship"]]);
    assert_refused(&mut agent, "test:all", &[&["--prefix=other"], &["--script-shell", "./other.sh"]]);
    assert_refused(&mut agent, "build", &[&["deploy"], &["--filter", "a", "deploy"]]);
    assert_refused(&mut agent, "lint", &[&["deploy"]]);
    assert_eq!(printed(&mut agent, "app", "build", &["--filter", "a"]), "turbo run build --filter a");
    assert_eq!(printed(&mut agent, "app", "test:all", &["a", "--", "--watch"]), "unit a --watch");
    assert_eq!(printed(&mut agent, "app", "test:unit", &["--prefix=x"]), "unit --prefix=x");
    assert_eq!(printed(&mut agent, "app", "build", &["--filter=a", "--", "b"]), "turbo run build --filter=a -- b");
}

#[test]
fn named_paths_replace_the_default() {
    let sandbox = Sandbox::with_files(&[("py/pyproject.toml", ""), ("py/uv.lock", ""), ("go/go.mod", "")]);
    for is_configured in [false, true] {
        if is_configured {
            sandbox.succeed(&["init", "--workspace"]);
        }
        let mut agent = agent_with_echoing(&sandbox, &["uv", "go"]);
        for (project, command, args, line) in [
            ("py", "lint", &[][..], "uv run ruff check ."),
            ("py", "lint", &["--fix", "a.py"], "uv run ruff check --fix a.py"),
            ("py", "fmt", &["a b.py"], "uv run ruff format a b.py"),
            ("py", "check", &["--python-version", "3.12"], "uv run mypy . --python-version 3.12"),
            ("py", "check", &["src"], "uv run mypy src"),
            ("go", "test", &["-run", "TestA", "-v"], "go test ./... -run TestA -v"),
            ("go", "test", &["-v", "./store"], "go test -v ./store"),
            ("go", "test", &["--run", "TestA/b", "-fullpath", "-C", "x"], "go test ./... --run TestA/b -fullpath -C x"),
            ("go", "fmt", &["a.go"], "go fmt a.go"),
        ] {
            assert_eq!(printed(&mut agent, project, command, args), line);
        }
    }
}

#[test]
fn named_paths_replace_a_scripts_default() {
    let scripts = json!({"scripts": {"lint": "eslint . --fix", "format": "prettier --write .", "format:all": "./all.sh",
        "lint:some": "eslint --fix src 'a b/*.js' --parser own"}});
    let sandbox = Sandbox::with_files(&[("package.json", &scripts.to_string())]);
    for program in ["eslint", "prettier"] {
        add_echoing_program(&sandbox, &format!("node_modules/.bin/{program}"));
    }
    let mut client = sandbox.client();
    assert_eq!(printed(&mut client, "app", "lint", &["--quiet"]), "eslint . --fix --quiet");
    assert_eq!(printed(&mut client, "app", "lint", &["a.js"]), "eslint --fix a.js");
    assert_eq!(printed(&mut client, "app", "lint", &["-f", "json"]), "eslint . --fix -f json");
    assert_eq!(printed(&mut client, "app", "lint", &["--quiet", "node_modules"]), "eslint --fix --quiet node_modules");
    assert_eq!(printed(&mut client, "app", "lint:some", &["a.js"]), "eslint --fix --parser own a.js");
    assert_eq!(printed(&mut client, "app", "fmt", &["a.js"]), "prettier --write a.js");
    client.err("shell_run", json!({"command": "format:all", "args": ["a.js"]}), "takes no `args`");
}

#[test]
fn a_refusal_names_the_namesake_that_would_do() {
    let sandbox = Sandbox::with_files(&[("Makefile", "test:\nbuild:\n\tgit push\n"), ("go.mod", "")]);
    let mut client = sandbox.client();
    client.err("shell_run", json!({"command": "test", "args": ["-run", "A"]}), "`go:test` would");
    client.err("shell_run", json!({"command": "build"}), "`go:build` would");
}

#[test]
fn only_paths_leave_a_line() {
    let lines = [
        ("uv run --with ruff ruff --config own check src tests", "uv run --with ruff ruff --config own check a"),
        ("go tool golangci-lint run ./pkg/... ./cmd/...", "go tool golangci-lint run a"),
        ("go test -coverpkg ./... -v ./...", "go test -coverpkg ./... -v a"),
        ("uv run pytest -m 'not slow' --cov src tests 2>&1", "uv run pytest -m not slow --cov src a"),
    ];
    let sandbox = Sandbox::with_files(&[]);
    let mut agent = agent_with_echoing(&sandbox, &["uv", "go"]);
    for (line, narrowed) in lines {
        let config = json!({"tools": {"shell": {"commands": {"lint": {"run": line, "args": true}}}}});
        sandbox.write("better-mcp.json", config.to_string());
        assert_eq!(printed(&mut agent, "app", "lint", &["a"]), narrowed);
    }
}
