//! What a call asks to run, checked against the project's settings.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use base::error::clip;
use base::origin::Origin;
use base::secrets::Known;
use base::settings::{Command, Project, Workspace};
use base::shell_line::Line;
use base::toolset::Toolset;
use base::{Error, Result, process};
use checkout::copies::{Copy, lead_into_worktree};
use runtime::tool::Intent;
use runtime::{Call, ServerState};

use super::arguments;
use super::environment::{FNM_LINK, Relevance};
use super::keywords::is_destructive;
use crate::tree;

pub const RUN_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_NAME_CHARS: usize = 100;
const MAX_LINE_CHARS: usize = 10_000;
const MAX_ARGS_BYTES: usize = 100_000;

#[derive(Clone)]
pub struct Runnable {
    /// `None` for a raw command line.
    name: Option<String>,
    command: Command,
    /// What `sh` runs. `args` are its parameters, and so are never parsed as shell text.
    script: String,
    args: Vec<String>,
    origin: Arc<Origin>,
    project: Arc<Project>,
    workspace: Arc<Workspace>,
}

impl Runnable {
    pub fn named(name: &str, args: &[String], call: &Call) -> Result<Self> {
        if name.chars().nth(MAX_NAME_CHARS).is_some() {
            return Err(Error::invalid(format!("`command` is a name of at most {MAX_NAME_CHARS} characters")));
        }
        let name = name.trim();
        let command = call.project.shell.commands.get(name).ok_or_else(|| unknown(name, call))?;
        if !args.is_empty() && !command.args {
            return Err(Error::denied(format!("The command `{name}` takes no `args`"))
                .hint(format!("The user can allow them with tools.shell.commands.{name}.args in the config.")));
        }
        let run = arguments::line_for(name, command, args, &call.project.root)
            .map_err(|refusal| with_namesake(refusal, name, args, call))?;
        Self::new(Some(name), Command { run: run.into(), ..command.clone() }, args, call)
    }

    pub fn raw(line: &str, args: &[String], call: &Call) -> Result<Self> {
        if line.trim().is_empty() || line.chars().nth(MAX_LINE_CHARS).is_some() {
            return Err(Error::invalid(format!("`command` must have 1 to {MAX_LINE_CHARS} characters"))
                .hint("Put a longer one in a script file."));
        }
        if line.contains('\0') {
            return Err(Error::invalid("`command` may hold no null byte"));
        }
        Self::new(None, Command { run: line.into(), ..Command::default() }, args, call)
    }

    fn new(name: Option<&str>, command: Command, args: &[String], call: &Call) -> Result<Self> {
        if args.iter().map(|arg| arg.len() + 1).sum::<usize>() > MAX_ARGS_BYTES {
            return Err(Error::invalid(format!("`args` may hold at most {MAX_ARGS_BYTES} bytes in all")));
        }
        if args.iter().any(|arg| arg.contains('\0')) {
            return Err(Error::invalid("`args` may hold no null byte"));
        }
        Ok(Self {
            name: name.map(Into::into),
            script: if args.is_empty() { command.run.clone() } else { with_parameters(&command.run)? },
            command,
            args: args.into(),
            origin: call.caller.origin.clone(),
            project: call.project.clone(),
            workspace: call.workspace.clone(),
        })
    }

    /// What lists of jobs call it.
    pub fn label(&self) -> String {
        self.with_args(self.name.as_ref().unwrap_or(&self.command.run))
    }

    pub fn is_raw(&self) -> bool {
        self.name.is_none()
    }

    /// What it visibly does.
    pub fn line(&self) -> Line {
        let root = &self.project.root;
        let variable = |name: &str| match self.command.env.get(name) {
            None if name == "PROJECT_ROOT" => root.to_str().map(String::from),
            own => own.map(String::as_str).or_else(|| self.origin.variable(name)).map(String::from),
        };
        Line::parse(&self.script, &self.args, root, &variable)
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.command.timeout
    }

    /// `None` if it needs no approval.
    pub fn intent(&self) -> Option<Intent> {
        let line = match self.script == self.command.run && !self.args.is_empty() {
            true => format!("{}; {}", self.with_args("set --"), self.script),
            false => self.with_args(&self.command.run),
        };
        let is_gated = self.command.confirm || self.name.as_deref().is_none_or(is_destructive) || is_destructive(&line);
        is_gated.then(|| {
            // A reloaded config may give the name another meaning than the one approved.
            let basis = digest((&line, &self.command.env, &self.project.root)).to_string();
            Intent { basis, ..Intent::of(line) }
        })
    }

    /// Equal for the calls of one project that may share a run. For a caller that uses fnm, it looks at the disk.
    pub fn share_key(&self, client: Option<&str>) -> Option<u64> {
        self.command.share.then(|| {
            let fnm_link = self.origin.variable(FNM_LINK).map(Path::new);
            let relevance = Relevance { client, script: &self.script, fnm_link };
            let telling =
                process::inherited_variables(&self.origin, &self.workspace).filter(|(name, _)| relevance.counts(name));
            let inherited: BTreeMap<_, _> =
                telling.map(|(name, value)| (name, relevance.comparable(name, value))).collect();
            let of_caller = (inherited, self.origin.umask);
            digest((&self.name, &self.command.run, &self.command.env, &self.args, &self.project.root, of_caller))
        })
    }

    pub async fn secrets(&self, server: &ServerState) -> Result<Arc<Known>> {
        let witness = tree::if_watched(server, &self.project).await.map(|snapshot| snapshot as _);
        server.vault().fresh(&self.workspace, &self.project, &self.origin, witness).await
    }

    /// A background job's input stays open, since watchers such as esbuild's exit at its end.
    pub fn process(&self, is_background: bool, copy: Option<&Copy>) -> std::process::Command {
        let root = &self.project.root;
        let mut process =
            process::shell(&copy.map_or_else(|| self.script.clone(), |copy| copy.inward().shell_line(&self.script)));
        let args = self.args.iter().map(|arg| copy.map_or_else(|| arg.clone(), |copy| copy.inward().text(arg)));
        process::act_for(&mut process, &self.origin, &self.workspace);
        lead_into_worktree(&self.workspace, &mut process);
        process.arg("sh").args(args).current_dir(root);
        process.env("PWD", root).env("PROJECT_ROOT", root).envs(&self.command.env);
        let input = if is_background { Stdio::piped() } else { Stdio::null() };
        process.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        copy.inspect(|copy| copy.repoint(&mut process));
        process
    }

    pub fn cannot_start(&self, cause: &std::io::Error) -> Error {
        Error::failed(format!(
            "Cannot start `{}` in {}: {cause}",
            clip(&self.label(), 100),
            self.project.root.display()
        ))
    }

    fn with_args(&self, start: &str) -> String {
        let quoted = self.args.iter().filter_map(|arg| shlex::try_quote(arg).ok());
        quoted.fold(start.to_owned(), |line, arg| line + " " + &arg)
    }
}

/// The line with its parameters at the end, unless it places them itself.
fn with_parameters(line: &str) -> Result<String> {
    if arguments::are_placed_by(line) {
        return Ok(line.into());
    }
    // After an operator the first argument would run as a command, and in a comment all would vanish.
    let line = line.trim_end();
    let after_operator = line.strip_suffix([';', '&', '|', '(']).is_some_and(|before| !before.ends_with('\\'));
    let script = format!("{line} \"$@\"");
    let in_comment = shlex::split(&script).is_some_and(|words| words.last().is_none_or(|word| word != "$@"));
    let after_here_document = line.contains("<<") && line.contains('\n');
    if after_operator || in_comment || after_here_document {
        return Err(Error::invalid("`args` cannot follow an operator, a comment or a here-document")
            .hint("Write \"$@\" in the line where they belong."));
    }
    Ok(script)
}

/// A `timeout` argument.
pub fn checked_timeout(seconds: u64, max: u64) -> Result<Duration> {
    if (1..=max).contains(&seconds) {
        Ok(Duration::from_secs(seconds))
    } else {
        Err(Error::invalid(format!("`timeout` must be 1 to {max} seconds")))
    }
}

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Adds another tool's command of the same name that would take the call, such as `go:test` beside a Makefile's `test`.
fn with_namesake(refusal: Error, name: &str, args: &[String], call: &Call) -> Error {
    let namesake = call.project.shell.commands.iter().find(|(other, command)| {
        other.split_once(':').is_some_and(|(_, plain)| plain == name)
            && (command.args || args.is_empty())
            && arguments::line_for(other, command, args, &call.project.root).is_ok()
    });
    match namesake {
        Some((other, _)) => refusal.hint(format!("`{other}` would take this call.")),
        None => refusal,
    }
}

fn unknown(name: &str, call: &Call) -> Error {
    let shell = &call.project.shell;
    if shell.withheld.iter().any(|withheld| withheld == name) {
        let refusal =
            Error::denied(format!("The detected command `{name}` is left out, since it may be hard to take back"))
                .hint("The user can allow it by naming it under tools.shell.commands in the config.");
        return with_namesake(refusal, name, &[], call);
    }
    let names: Vec<&str> = shell.commands.keys().map(String::as_str).collect();
    let known = if names.is_empty() { "none".into() } else { names.join(", ") };
    let error = Error::not_found(format!("There is no command `{name}` (known: {})", clip(&known, 2000)));
    if let Some(problem) = call.project.manifest_problems.first() {
        return error.hint(problem);
    }
    if let Some(other) = nearest_project_with(name, call) {
        return error.hint(format!("Project `{0}` has it: pass project=\"{0}\".", other.name));
    }
    error.suggest(name, names).hint(if shell.allow_raw {
        "shell_raw runs a command line."
    } else {
        "The user can add it to tools.shell.commands; a command line needs tools.shell.allowRaw."
    })
}

/// The innermost project around the caller's that has the command, else the first inside it.
fn nearest_project_with<'a>(name: &str, call: &'a Call) -> Option<&'a Arc<Project>> {
    let (workspace, root) = (&call.workspace, &call.project.root);
    let mut having = workspace.projects.iter().filter(|other| {
        other.shell.commands.contains_key(name) && workspace.serves(other, Toolset::Shell, &call.caller.origin)
    });
    let around = having.clone().filter(|other| root.starts_with(&other.root));
    around
        .max_by_key(|other| other.root.as_os_str().len())
        .or_else(|| having.find(|other| other.root.starts_with(root)))
}
