//! The commands that a project's manifests imply.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use base::settings::Command;

use super::folder::{Ecosystem, Folder};
use super::managers::FoldersAbove;
use super::risk::Runner;
use super::targets::Target;
use super::written::Written;
use super::{jvm, route};

/// The commands whose runs agents share.
const CHECKS: [&str; 4] = ["build", "test", "lint", "check"];
const FORMATTERS: [&str; 2] = ["fmt", "format"];
const CHECK_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(Default)]
pub struct Detected {
    pub commands: BTreeMap<String, Command>,
    pub withheld: Vec<String>,
    /// The files that chose its package managers and wrappers, or would if they were there.
    pub consulted: Vec<PathBuf>,
}

struct Candidate {
    /// The prefix that it gets when its name collides.
    tool: &'static str,
    name: String,
    run: String,
    /// The script or target that it runs.
    recipe: Option<(Runner, String)>,
    needs_arguments: bool,
}

impl Candidate {
    fn new(tool: &'static str, name: &str, run: String) -> Self {
        Self { tool, name: name.into(), run, recipe: None, needs_arguments: false }
    }

    fn command(&self, written: &Written) -> Command {
        let is_check = CHECKS.contains(&self.name.as_str());
        // npm keeps for itself the arguments before `--`.
        let open_line = if self.run.starts_with("npm run ") { format!("{} --", self.run) } else { self.run.clone() };
        let route = route::of(&open_line, written);
        // So that `test:unit` can run one file too.
        let is_like_check = CHECKS.iter().any(|check| self.name.starts_with(check));
        // A formatter takes files only where they keep it from rewriting all the others.
        let formats_files = FORMATTERS.iter().any(|name| self.name.starts_with(name)) && route.line_for_paths.is_some();
        let args = is_like_check || formats_files || self.needs_arguments;
        Command {
            run: if args { open_line } else { self.run.clone() },
            timeout: is_check.then_some(CHECK_TIMEOUT),
            args,
            route,
            share: is_check,
            ..Command::default()
        }
    }
}

pub fn detect(folder: &Folder, written: &Written, above: &mut FoldersAbove) -> Detected {
    // Where names collide, the first gets the plain name, so what the project's authors wrote comes first.
    let candidates = [
        node(folder, above),
        written_targets("make", Runner::Make, &written.make),
        written_targets("just", Runner::Just, &written.just),
        cargo(folder),
        go(folder),
        python(folder, above),
        jvm::commands(folder, above).into_iter().map(|(tool, name, line)| Candidate::new(tool, name, line)).collect(),
    ];
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for candidate in candidates.iter().flatten().filter(|candidate| candidate.name.len() <= 90) {
        by_name.entry(&candidate.name).or_default().push(candidate);
    }
    let (mut commands, mut withheld) = (BTreeMap::new(), BTreeSet::new());
    for (name, rivals) in &by_name {
        let prefixed = rivals.iter().map(|rival| (format!("{}:{name}", rival.tool), *rival));
        let plain = ((*name).clone(), rivals[0]);
        for (name, candidate) in prefixed.filter(|_| rivals.len() > 1).chain([plain]) {
            if candidate.recipe.as_ref().is_some_and(|(runner, name)| written.is_risky(*runner, name)) {
                withheld.insert(name);
            } else {
                commands.insert(name, candidate.command(written));
            }
        }
    }
    Detected { commands, withheld: withheld.into_iter().collect(), consulted: above.take_consulted() }
}

fn node(folder: &Folder, above: &mut FoldersAbove) -> Vec<Candidate> {
    if !folder.has("package.json") {
        return Vec::new();
    }
    let package = folder.package();
    let manager = above.node_manager(folder);
    let script = |name: &str| package["scripts"][name].as_str();
    let candidate = |name: &str, script_name: &str| {
        let run = format!("{manager} run {}", shlex::try_quote(script_name).ok()?);
        let recipe = Some((Runner::Node, script_name.into()));
        script(script_name).map(|_| Candidate { recipe, ..Candidate::new(manager, name, run) })
    };
    let names = package["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys());
    // A name like "//" is a comment.
    let names = names.filter(|name| name.starts_with(|c: char| c.is_alphanumeric() || "_.".contains(c)));
    let mut candidates: Vec<_> = names.filter_map(|name| candidate(name, name)).collect();
    for (name, usual_script) in [("fmt", "format"), ("check", "typecheck")] {
        candidates.extend(candidate(name, usual_script).filter(|_| script(name).is_none()));
    }
    if script("install").is_none() {
        let recipe = Some((Runner::Node, "install".into()));
        candidates.push(Candidate { recipe, ..Candidate::new(manager, "install", format!("{manager} install")) });
    }
    candidates
}

fn python(folder: &Folder, above: &mut FoldersAbove) -> Vec<Candidate> {
    if !folder.uses(Ecosystem::Python) {
        return Vec::new();
    }
    let module = if folder.has(".venv") { ".venv/bin/python -m" } else { "python3 -m" };
    let is_package = folder.first_of(&["pyproject.toml", "setup.py"]).is_some();
    let wanted = if !is_package && folder.has("requirements.txt") { "-r requirements.txt" } else { "-e ." };
    let (install, build, run) = match above.python_manager(folder) {
        Some("uv") => ("uv sync".into(), "uv build".into(), "uv run"),
        Some(_) => ("poetry install".into(), "poetry build".into(), "poetry run"),
        None => (format!("{module} pip install {wanted}"), format!("{module} build"), module),
    };
    let tools = ["pytest", "ruff check .", "mypy .", "ruff format ."].map(|tool| format!("{run} {tool}"));
    let [test, lint, check, fmt] = &tools;
    conventional("python", [&install, &build, test, lint, check, fmt])
}

fn cargo(folder: &Folder) -> Vec<Candidate> {
    let lines = ["cargo fetch", "cargo build", "cargo test", "cargo clippy", "cargo check", "cargo fmt"];
    if folder.has("Cargo.toml") { conventional("cargo", lines) } else { Vec::new() }
}

fn go(folder: &Folder) -> Vec<Candidate> {
    let lines = ["go mod download", "go build ./...", "go test ./...", "go vet ./...", "go vet ./...", "go fmt ./..."];
    if folder.has("go.mod") { conventional("go", lines) } else { Vec::new() }
}

fn conventional(tool: &'static str, lines: [&str; 6]) -> Vec<Candidate> {
    let names = ["install", "build", "test", "lint", "check", "fmt"];
    names.into_iter().zip(lines).map(|(name, line)| Candidate::new(tool, name, line.into())).collect()
}

fn written_targets(tool: &'static str, runner: Runner, targets: &[Target]) -> Vec<Candidate> {
    // A target may have several rules.
    let commands: BTreeMap<_, _> = targets
        .iter()
        .filter(|target| target.is_command)
        .map(|target| (&*target.name, target.most_arguments != 0))
        .collect();
    let candidate = |(name, needs_arguments): (&str, bool)| Candidate {
        recipe: Some((runner, name.into())),
        needs_arguments,
        ..Candidate::new(tool, name, format!("{tool} {name}"))
    };
    commands.into_iter().map(candidate).collect()
}
