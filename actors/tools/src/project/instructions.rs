//! The handshake's `instructions`: what the projects are and how to work here, in a few lines.

use base::error::clip;
use base::naming::first_few;
use base::origin::Origin;
use base::paths::relative;
use base::settings::{AuthMode, Project, Workspace};
use base::toolset::Toolset;

/// The most project or command names in one line.
const MAX_NAMES: usize = 12;

/// For a connection whose default project is `project`.
pub fn instructions(workspace: &Workspace, project: &Project, origin: &Origin) -> String {
    if !workspace.is_project && project.toolsets.contains(&Toolset::Memory) {
        return "Keeps projects, entries and tasks between sessions. Find your project first, pass its \
                `project_id`, and save decisions and open work before you finish."
            .into();
    }
    if !workspace.is_project {
        let roots = some_of(project.files.directories.iter().map(|root| root.to_str().unwrap_or_default()));
        return format!("File tools for these directories: {roots}. Listings follow .gitignore.");
    }
    let serves = |toolset| workspace.serves(project, toolset, origin);
    let writes = !origin.flags.read_only;
    let stack = Some(project.stack.join(", ")).filter(|stack| !stack.is_empty());
    let stack = stack.map(|stack| format!(" ({})", clip(&stack, 100))).unwrap_or_default();
    let lines = [
        // Codex shows a model this line alone, and no tool's name.
        Some(format!(
            "{}Your project is `{}`{stack} at {}; paths are relative to it. project_info gives its commands and documents.",
            if workspace.shared && writes { teamwork(serves) } else { String::new() },
            project.name,
            project.root.display()
        )),
        project.broken.as_ref().map(|problem| format!("It is unusable: {problem}")),
        workspace.waiting().next().filter(|_| project.broken.is_none()).map(ToString::to_string),
        (workspace.projects.len() > 1).then(|| {
            format!(
                "The workspace has {} projects: {}. Pass `project` to any tool to work in another.",
                workspace.projects.len(),
                some_of(workspace.projects.iter().map(|project| project.name.as_str()))
            )
        }),
        project.resources.get("agents").map(|file| match serves(Toolset::Fs) {
            true => format!("Read {}, which has this project's rules.", relative(file, &project.root)),
            false => "The resource `agents` has this project's rules.".into(),
        }),
        (serves(Toolset::Fs) && writes).then(|| {
            "Find code with code_find, fs_search and fs_find, and change it with fs_edit or fs_replace.".into()
        }),
        (serves(Toolset::Shell) && !project.shell.commands.is_empty())
            .then(|| format!("shell_run runs: {}.", some_of(project.shell.commands.keys().map(String::as_str)))),
        (workspace.shared && writes).then(|| {
            "A write over work you have not seen is refused: read the file again. Each sub-agent should pass an \
             `agent` name of its own."
                .into()
        }),
        (workspace.shared && writes && serves(Toolset::Git))
            .then(|| "For a branch of your own, call git_worktree; git_merge lands it.".into()),
        (serves(Toolset::Memory) && writes).then(|| {
            "Memory outlasts your session: entry-search and task-claim find earlier work. Save yours there.".into()
        }),
        approvals(workspace.auth.mode)
            .filter(|_| writes)
            .map(|step| format!("A `blocked` reply changed nothing: {step}")),
        (!writes).then(|| "This connection is read-only.".into()),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn teamwork(serves: impl Fn(Toolset) -> bool) -> String {
    let commit = if serves(Toolset::Git) { "git_commit commits only your work, " } else { "" };
    let undo = if serves(Toolset::Fs) { "fs_undo takes back a change and keeps theirs, " } else { "" };
    format!(
        "Other agents share this checkout, so never stash, reset or commit all of it: {commit}{undo}workspace_lease \
         reserves paths and workspace_changes shows who changed what. "
    )
}

fn approvals(mode: AuthMode) -> Option<&'static str> {
    match mode {
        AuthMode::Auto => None,
        AuthMode::Confirm => Some("check its preview, then call auth_confirm."),
        AuthMode::Token => Some("repeat the call with the user's `confirmationToken`."),
        AuthMode::Interactive => Some("it waits for a person, and auth_confirm runs it once they approve."),
    }
}

fn some_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    first_few(MAX_NAMES, names.map(|name| clip(name, 100)))
}
