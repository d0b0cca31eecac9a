//! Follows the arguments that are appended to a command line to the programs that read them.

use better_mcp_actors::shell::arguments::{Route, TaskRunner};

use super::risk::Runner;
use super::targets::Written;

/// Words that come before the program that does the work.
const LAUNCHERS: [&str; 18] = [
    "env",
    "time",
    "nice",
    "exec",
    "sh",
    "bash",
    "npx",
    "bunx",
    "corepack",
    "cross-env",
    "dotenv",
    "uv",
    "uvx",
    "poetry",
    "run",
    "python",
    "python3",
    "bundle",
];
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// Programs that work on all the paths that they are given.
const PATH_TAKERS: [&str; 16] = [
    "ruff",
    "mypy",
    "pyright",
    "pytest",
    "black",
    "isort",
    "flake8",
    "pylint",
    "go",
    "gofmt",
    "golangci-lint",
    "staticcheck",
    "eslint",
    "prettier",
    "biome",
    "oxlint",
];
const WHOLE_PROJECT: [&str; 3] = [".", "./", "./..."];
/// Scripts may call each other in a circle.
const MAX_SCRIPTS: usize = 8;

/// A line that places `"$@"` itself gets its arguments as they are.
pub fn of(line: &str, written: &Written) -> Route {
    if line.contains("$@") || line.contains("${@") { Route::default() } else { follow(line, written, MAX_SCRIPTS) }
}

fn follow(line: &str, written: &Written, scripts_left: usize) -> Route {
    let last_command = last_command(line.trim_end());
    let words = shlex::split(last_command).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let mut rest = &words[..];
    while let [word, after @ ..] = rest {
        let program = word.rsplit('/').next().unwrap_or_default();
        if PACKAGE_MANAGERS.contains(&program) {
            if let Some(mut route) = through_script(program, after, written, scripts_left) {
                route.line_for_paths.take_if(|_| !line.starts_with(program) || last_command != line.trim_end());
                return route;
            }
        } else if PATH_TAKERS.contains(&program) {
            return Route { runners: Vec::new(), line_for_paths: without_default_path(line.trim_end(), last_command) };
        } else if !LAUNCHERS.contains(&program) && !word.starts_with('-') && !word.contains('=') {
            return Route { runners: Vec::from_iter(task_runner(program, after, written)), line_for_paths: None };
        }
        rest = after;
    }
    Route::default()
}

/// What follows the last operator outside quotes.
fn last_command(line: &str) -> &str {
    let (mut start, mut quote, mut before) = (0, None, ' ');
    for (at, c) in line.char_indices() {
        match (c, quote) {
            _ if before == '\\' && quote != Some('\'') => {}
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('&', None) if before == '>' => {}
            (';' | '&' | '|' | '\n', None) => start = at + 1,
            _ => {}
        }
        before = c;
    }
    &line[start..]
}

/// `None` unless the words after a package manager run a script of this project.
fn through_script(manager: &str, words: &[&str], written: &Written, scripts_left: usize) -> Option<Route> {
    let name = words.iter().find(|word| !word.starts_with('-') && !["run", "run-script"].contains(word))?;
    let script = written.scripts.get(*name)?;
    let mut route = follow(script, written, scripts_left.checked_sub(1)?);
    if manager == "npm" && !words.contains(&"--") {
        route.runners.insert(0, TaskRunner::Npm);
    }
    // A script cannot lose a word, so for named paths its program runs directly, where that skips nothing.
    let has_hooks = ["pre", "post"].iter().any(|hook| written.scripts.contains_key(&format!("{hook}{name}")));
    let is_plain = !has_hooks && words.iter().all(|word| [*name, "run", "--"].contains(word));
    let is_bare =
        |line: &String| last_command(line) == line && PATH_TAKERS.contains(&line.split(' ').next().unwrap_or(""));
    let launcher = match manager {
        "npm" => "exec --no --",
        "pnpm" => "exec",
        _ => "run",
    };
    let direct = route.line_for_paths.filter(|line| is_plain && is_bare(line));
    Some(Route { line_for_paths: direct.map(|line| format!("{manager} {launcher} {line}")), ..route })
}

fn without_default_path(line: &str, last_command: &str) -> Option<String> {
    let mut words: Vec<_> = last_command.split(' ').collect();
    words.remove(words.iter().rposition(|word| WHOLE_PROJECT.contains(word))?);
    Some(format!("{}{}", line.strip_suffix(last_command)?, words.join(" ")))
}

/// `None` too for a line that names no task, such as a bare `make`: its author leaves that to the arguments.
fn task_runner(program: &str, words: &[&str], written: &Written) -> Option<TaskRunner> {
    let mut operands = words.iter().filter(|word| !word.starts_with('-'));
    let first = *operands.next()?;
    Some(match program {
        "make" | "gmake" => {
            let risky = written.make.iter().filter(|target| written.is_risky(Runner::Make, &target.name));
            TaskRunner::Make { risky_targets: risky.map(|target| target.name.clone()).collect() }
        }
        "just" => {
            let recipe = written.just.iter().find(|recipe| recipe.name == first)?;
            let given = if recipe.most_arguments == usize::MAX { 0 } else { operands.count() };
            TaskRunner::Just { most_arguments: recipe.most_arguments.saturating_sub(given) }
        }
        "gradle" | "gradlew" => TaskRunner::Gradle,
        "mvn" | "mvnw" => TaskRunner::Maven,
        "turbo" | "nx" | "run-s" | "run-p" | "npm-run-all" | "task" if !words.contains(&"--") => {
            TaskRunner::List { passes_on: true }
        }
        "concurrently" | "gulp" | "grunt" | "rake" | "sbt" => TaskRunner::List { passes_on: false },
        _ => return None,
    })
}
