//! Follows the arguments that are appended to a command line to the programs that read them.

use base::settings::{Route, TaskRunner};
use tools::shell::arguments;
use tools::shell::line::{self, last_command, precedes_program};

use super::risk::Runner;
use super::written::Written;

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
const SUBCOMMANDS: [&str; 6] = ["check", "format", "fmt", "lint", "ci", "run"];
/// Their options after which a word is surely a path. After any other it may be the option's value.
const SWITCHES: [&str; 7] = ["--fix", "--write", "-w", "--check", "--cache", "--quiet", "--strict"];
const WHOLE_PROJECT: [&str; 3] = [".", "./", "./..."];
/// Scripts may call each other in a circle.
const MAX_SCRIPTS: usize = 8;

/// A line that places `"$@"` itself gets its arguments as they are.
pub fn of(line: &str, written: &Written) -> Route {
    if arguments::are_placed_by(line) { Route::default() } else { follow(line, written, MAX_SCRIPTS) }
}

fn follow(line: &str, written: &Written, scripts_left: usize) -> Route {
    let last_command = last_command(line.trim_end());
    let words = shlex::split(last_command).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    for (index, word) in words.iter().enumerate() {
        let after = &words[index + 1..];
        // The word may be an option's value, as `.env` is in `dotenv -e .env -- turbo run test`.
        let may_be_value = words[..index].last().is_some_and(|before| before.starts_with('-') && *before != "--");
        let program = word.rsplit('/').next().unwrap_or_default();
        if PACKAGE_MANAGERS.contains(&program) {
            if let Some(mut route) = through_script(program, after, written, scripts_left) {
                route.line_for_paths.take_if(|_| !line.starts_with(program) || last_command != line.trim_end());
                return route;
            }
        } else if PATH_TAKERS.contains(&program) {
            // `uv run --with ruff ruff check`.
            if may_be_value && after.iter().any(|later| PATH_TAKERS.contains(later)) {
                continue;
            }
            let line_for_paths = without_default_paths(line.trim_end(), program, index + 1);
            return Route { runners: Vec::new(), line_for_paths };
        } else if let Some(runner) = task_runner(program, after, written) {
            return Route { runners: vec![runner], line_for_paths: None };
        } else if !precedes_program(word) && !may_be_value {
            break;
        }
    }
    Route::default()
}

/// `None` unless the words after a package manager run a script of this project.
fn through_script(manager: &str, words: &[&str], written: &Written, scripts_left: usize) -> Option<Route> {
    let name = words.iter().find(|word| !word.starts_with('-') && !["run", "run-script"].contains(word))?;
    let script = written.scripts.get(*name)?;
    let mut route = follow(script, written, scripts_left.checked_sub(1)?);
    if manager == "npm" && !words.contains(&"--") {
        route.runners.insert(0, TaskRunner::Npm);
    }
    // A script's default paths cannot be removed, so its program is run directly, unless that would skip a hook.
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

/// The line less the paths that its last command has from word `first` on. `None` if there are none.
fn without_default_paths(line: &str, program: &str, first: usize) -> Option<String> {
    let last_command = last_command(line);
    let words = line::words(last_command);
    let whole_project = words.iter().rposition(|word| WHOLE_PROJECT.contains(word));
    let is_path = |index: usize| {
        let (before, word) = (words[index - 1], words[index]);
        let may_be_value = before.starts_with('-') && !before.contains('=') && !SWITCHES.contains(&before);
        let is_plain = !word.starts_with('-') && !word.contains(['$', '`', '<', '>']) && !before.ends_with(['<', '>']);
        // `go run` and `go tool` are followed by any program and its subcommands.
        let is_subcommand = if program == "go" { !word.ends_with("/...") } else { SUBCOMMANDS.contains(&word) };
        Some(index) == whole_project || is_plain && !may_be_value && !is_subcommand
    };
    let kept: Vec<_> =
        (0..words.len()).filter(|index| *index < first || !is_path(*index)).map(|at| words[at]).collect();
    let start = line.strip_suffix(last_command.trim_start())?;
    (kept.len() < words.len()).then(|| format!("{start}{}", kept.join(" ")))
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
