//! Real projects with their real tools: a copy tests its own code, and leaves the checkout byte for byte as it was.

use std::process::Command;

use serde_json::json;

use super::worktrees::enter;
use super::{Bytes, call_mine, mine, repository, team_of};
use crate::files::{editing, writing};
use crate::support::{Client, Sandbox, assert_contains, succeed, with_tools};

struct Project {
    ann: Client,
    bob: Client,
    sandbox: Sandbox,
}

impl Project {
    /// A person has run `set_up` and committed. Each project has a library with the word `original` in `library`.
    fn new(files: &[(&str, &str)], set_up: &str, variables: &[(&str, &str)]) -> Self {
        let sandbox = repository(files, json!({}));
        let base = sandbox.base.to_str().unwrap();
        let prepare = |command: &mut Command| {
            let path = std::env::var("PATH").unwrap();
            let variables =
                variables.iter().map(|(name, value)| (name, value.replace("$BASE", base).replace("$PATH", &path)));
            with_tools(command).envs(variables);
        };
        let mut person = sandbox.program("sh");
        prepare(person.args(["-ec", &format!("{set_up}; git add -A; git commit -qnm 'set up' --allow-empty")]));
        succeed(&mut person);
        let [ann, bob] = team_of(&sandbox, prepare);
        Self { ann, bob, sandbox }
    }

    /// `line` prints the word of the library, whose other line is `other` at first.
    fn check_own_code_is_tested(&mut self, line: &str, library: &str) {
        self.bob.ok("fs_edit", editing(library, "original", "bobs_own"));
        assert_contains(&self.bob.printed(line), "bobs_own");
        let before = Bytes::of(&self.sandbox.root);
        assert_contains(&mine(&mut self.ann, line), "original");
        assert_contains(&mine(&mut self.bob, line), "bobs_own");
        assert_contains(&mine(&mut self.ann, line), "original");
        before.assert_changed(&self.sandbox.root, &[]);
        assert_contains(&self.bob.printed(line), "bobs_own");
    }

    /// `line` prints the word of the library, which is `original` at HEAD.
    fn check_worktree_is_ready(&mut self, line: &str, library: &str) {
        enter(&mut self.bob, "topic");
        self.bob.ok("fs_edit", editing(library, "original", "of_the_worktree"));
        assert_contains(&self.bob.printed(line), "of_the_worktree");
        enter(&mut self.bob, "main");
        assert_contains(&self.bob.printed(line), "bobs_own");
    }

    /// Each line runs in the copy, and only the files that git tracks come back.
    #[track_caller]
    fn check_checkout_is_untouched_by(&mut self, lines: &[&str], merged_back: &[&str]) {
        let before = Bytes::of(&self.sandbox.root);
        lines.iter().for_each(|line| drop(mine(&mut self.ann, line)));
        before.assert_changed(&self.sandbox.root, merged_back);
    }

    /// The hook turns `bad` into `good` in the files of a commit, and refuses a file with `never`.
    fn check_hooks(&mut self, file: &str, others: &str) {
        self.bob.ok("fs_write", writing(others, "# never bad\n"));
        self.ann.ok("fs_write", writing(file, "# never\n"));
        self.ann.err("git_commit", json!({"message": "refused"}), "forbidden word");
        self.ann.ok("fs_write", writing(file, "# good\n"));
        self.ann.ok("git_commit", json!({"message": "accepted"}));
        assert_eq!(self.sandbox.git(&["show", "--format=%s", "--name-only"]), format!("accepted\n\n{file}\n"));
        assert_eq!(self.sandbox.read(others), "# never bad\n");
        assert_eq!(self.sandbox.git(&["stash", "list"]), "");
    }
}

const NODE_FILES: [(&str, &str); 4] = [
    (".gitignore", "node_modules\n"),
    ("packages/lib/package.json", r#"{"name": "lib", "version": "1.0.0", "bin": {"word": "cli.js"}}"#),
    ("packages/lib/index.js", "module.exports = 'original';\n"),
    ("packages/lib/cli.js", "#!/usr/bin/env node\nconsole.log(require('lib'), require('ms')('1s'));\n"),
];

#[test]
fn a_pnpm_workspace_with_husky_and_lint_staged() {
    let root = json!({
        "name": "root",
        "private": true,
        "scripts": {"prepare": "husky", "test": "word"},
        "dependencies": {"lib": "workspace:*", "ms": "2.1.3"},
        "devDependencies": {"husky": "^9.1.7", "lint-staged": "^17.7.1"},
        "lint-staged": {"*.md": "sh lint.sh"},
    });
    let lint = "! grep -q never \"$@\" || { echo forbidden word; exit 1; }\nperl -pi -e s/bad/good/ \"$@\"\n";
    let files = [
        ("package.json", &*root.to_string()),
        ("pnpm-workspace.yaml", "packages:\n  - packages/*\n"),
        (".husky/pre-commit", "lint-staged\n"),
        ("lint.sh", lint),
    ];
    let mut project = Project::new(&[&NODE_FILES[..], &files].concat(), "pnpm install", &[]);
    project.check_own_code_is_tested("pnpm test", "packages/lib/index.js");
    project.check_worktree_is_ready("pnpm test", "packages/lib/index.js");
    let lines =
        ["pnpm install", "pnpm install --force", "pnpm install --prod", "rm -rf node_modules .husky/_", "pnpm test"];
    project.check_checkout_is_untouched_by(&lines, &[]);

    project.check_hooks("anns.md", "bobs.md");
    project.ann.ok("fs_write", writing("anns.md", "# bad again\n"));
    project.ann.ok("git_commit", json!({"message": "reformatted"}));
    assert_eq!(
        [project.sandbox.git(&["show", "HEAD:anns.md"]), project.sandbox.read("anns.md")],
        ["# good again\n"; 2]
    );

    project.check_checkout_is_untouched_by(
        &["pnpm add -w is-number@7.0.0", "pnpm remove -w ms"],
        &["package.json", "pnpm-lock.yaml"],
    );
}

#[test]
fn an_npm_workspace() {
    let root = r#"{"name": "root", "workspaces": ["packages/*"], "scripts": {"test": "word"}, "dependencies": {"ms": "2.1.3"}}"#;
    let mut project = Project::new(&[&NODE_FILES[..], &[("package.json", root)]].concat(), "npm install", &[]);
    project.check_own_code_is_tested("npm test", "packages/lib/index.js");
    project.check_worktree_is_ready("npm test", "packages/lib/index.js");
    project.check_checkout_is_untouched_by(
        &["npm rebuild", "npm install", "npm ci", "rm -rf node_modules", "npm test"],
        &[],
    );
    let lines = ["npm install ms@2.1.2 is-number@7.0.0", "node -e \"require('is-number')\"", "npm uninstall ms"];
    project.check_checkout_is_untouched_by(&lines, &["package-lock.json", "package.json"]);

    // What is then installed in the checkout reaches the copy.
    project.ann.printed("npm install is-odd@3.0.1");
    assert_eq!(mine(&mut project.ann, "node -p \"require('is-odd')(1)\""), "true");
    assert_contains(&call_mine(&mut project.bob, "true").notices, "`npm install`");
}

const PYTHON_LIBRARY: &str = "import six\n\n\ndef main():\n    print('original')\n";

fn pyproject(backend: &str) -> String {
    format!(
        "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.10'\ndependencies = ['six']\nscripts.word = 'shop:main'\n{backend}"
    )
}

#[test]
fn a_uv_project() {
    let manifest = pyproject("[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n");
    let files =
        [(".gitignore", "__pycache__\n"), ("pyproject.toml", &manifest), ("src/shop/__init__.py", PYTHON_LIBRARY)];
    let mut project = Project::new(&files, "uv sync", &[]);
    project.check_own_code_is_tested(".venv/bin/word", "src/shop/__init__.py");
    project.check_worktree_is_ready(".venv/bin/word", "src/shop/__init__.py");
    for line in ["uv run word", "env -u PYTHONPATH .venv/bin/word", ". .venv/bin/activate; env -u PYTHONPATH word"] {
        assert_eq!(mine(&mut project.ann, line), "original");
    }
    let lines = ["uv sync --reinstall", "uv pip uninstall six shop", "rm -rf .venv", ".venv/bin/word"];
    project.check_checkout_is_untouched_by(&lines, &[]);
    project.check_checkout_is_untouched_by(&["uv add iniconfig", "uv remove six"], &["pyproject.toml", "uv.lock"]);
}

/// With no `src` folder, setuptools installs an import hook and not a plain path.
fn setuptools_project(set_up: &str, variables: &[(&str, &str)]) -> Project {
    let hooks = "repos:\n- repo: local\n  hooks:\n  - {id: words, name: words, language: system, entry: python lint.py, types: [markdown]}\n";
    let lint =
        "import shop, sys\nsys.exit('forbidden word' if any('never' in open(f).read() for f in sys.argv[1:]) else 0)\n";
    let files = [
        (".gitignore", "__pycache__\n*.egg-info\n.venv\nbuild\n"),
        ("pyproject.toml", &pyproject("[tool.setuptools]\npackages = ['shop']\n")),
        ("shop/__init__.py", PYTHON_LIBRARY),
        (".pre-commit-config.yaml", hooks),
        ("lint.py", lint),
    ];
    Project::new(&files, set_up, variables)
}

#[test]
fn an_editable_pip_install_with_pre_commit() {
    let active = [("VIRTUAL_ENV", "$BASE/app/.venv"), ("PATH", "$BASE/app/.venv/bin:$PATH")];
    let mut project = setuptools_project("python3 -m venv .venv; pip install -q -e .; pre-commit install", &active);
    project.check_own_code_is_tested("word", "shop/__init__.py");
    assert_eq!(mine(&mut project.ann, "env -u PYTHONPATH word"), "original");
    project.check_worktree_is_ready("word", "shop/__init__.py");
    let lines = ["pip install -q iniconfig", "pre-commit uninstall", "pip uninstall -qy six shop", "word"];
    project.check_checkout_is_untouched_by(&lines, &[]);
    project.check_hooks("anns.md", "bobs.md");
}

#[test]
fn an_editable_install_in_an_environment_outside_the_checkout() {
    let active = [("VIRTUAL_ENV", "$BASE/env"), ("PATH", "$BASE/env/bin:$PATH")];
    let mut project = setuptools_project("uv venv -q ../env; uv pip install -q -e .", &active);
    project.check_own_code_is_tested("word", "shop/__init__.py");
    project.check_worktree_is_ready("word", "shop/__init__.py");
}

fn cargo_workspace(variables: &[(&str, &str)], config: &str) -> Project {
    let files = [
        (".gitignore", "target\nmade.txt\n"),
        ("Cargo.toml", "[workspace]\nmembers = ['app', 'words']\nresolver = '3'\n"),
        ("words/Cargo.toml", "[package]\nname = 'words'\nedition = '2024'\n"),
        ("words/src/lib.rs", "pub fn word() -> &'static str { \"original\" }\n"),
        ("app/Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nwords.path = '../words'\n"),
        ("app/src/main.rs", "fn main() { println!(\"{} {}\", words::word(), include_str!(\"made.txt\")); }\n"),
        ("app/src/made.txt", "one"),
        ("../home/.cargo/config.toml", config),
    ];
    Project::new(&files, "cargo generate-lockfile --offline", variables)
}

#[test]
fn a_cargo_workspace() {
    let mut project = cargo_workspace(&[], "");
    project.check_own_code_is_tested("cargo run -q", "words/src/lib.rs");
    project.sandbox.write("app/src/made.txt", "two");
    assert_eq!(mine(&mut project.ann, "cargo run -q"), "original two");
    assert_contains(&mine(&mut project.ann, "cargo build -v 2>&1"), "Fresh app");
    project.check_checkout_is_untouched_by(&["cargo clean"], &[]);
}

#[test]
fn cargo_shares_no_build_folder_with_the_checkout() {
    for mut project in [
        cargo_workspace(&[("CARGO_TARGET_DIR", "$BASE/shared")], ""),
        cargo_workspace(&[], "build.build-dir = 'shared'\n"),
    ] {
        project.check_own_code_is_tested("cargo run -q", "words/src/lib.rs");
    }
}

#[test]
fn a_go_module() {
    let files = [
        (".gitignore", "/shop\n"),
        ("go.mod", "module example.com/shop\n\ngo 1.21\n"),
        ("words/words.go", "package words\n\nconst Word = \"original\"\n"),
        (
            "main.go",
            "package main\n\nimport (\n\t\"os\"\n\n\t\"example.com/shop/words\"\n)\n\nfunc main() { os.Stdout.WriteString(words.Word) }\n",
        ),
    ];
    let mut project = Project::new(&files, "go build", &[("GOTOOLCHAIN", "local"), ("GOPROXY", "off")]);
    project.check_own_code_is_tested("go build && ./shop", "words/words.go");
    project.check_checkout_is_untouched_by(&["go vet ./...", "go mod tidy", "go clean"], &[]);
}
