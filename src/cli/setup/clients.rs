//! The clients that have hooks, and what goes into which of their files.

use std::path::Path;

use base::Result;
use base::origin::Flags;
use clap::ValueEnum;
use serde_json::json;

use super::file::{Content, File};
use super::hooks::{Event, HookList};
use super::part::{Goal, Part};
use crate::cli::client::{Client, NAME, on_path};
use crate::config::Source;
use crate::hooks::FURNISHING_SECONDS;

const PLUGIN: &str = include_str!("opencode.js");

const CLAUDE_AFTER: &str = "^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash)$";
const CLAUDE_EVENTS: [Event; 6] = [
    // The hook on our own tools is what tells sub-agents apart.
    ("PreToolUse", Some("^(Edit|MultiEdit|Write|NotebookEdit|Bash|mcp__better-mcp__.*)$")),
    ("PostToolUse", Some(CLAUDE_AFTER)),
    ("PostToolUseFailure", Some(CLAUDE_AFTER)),
    ("UserPromptSubmit", None),
    ("Stop", None),
    ("SubagentStop", None),
];
/// Those at which it may have entered a new worktree.
const CLAUDE_STARTS: [Event; 3] =
    [("SessionStart", None), ("SubagentStart", None), ("PostToolUse", Some("^EnterWorktree$"))];
const CODEX_EVENTS: [Event; 7] = [
    ("PreToolUse", Some("^(Bash|apply_patch)$")),
    ("PostToolUse", Some("^(Bash|apply_patch)$")),
    ("SessionStart", None),
    ("UserPromptSubmit", None),
    ("Stop", None),
    ("SubagentStop", None),
    ("SessionEnd", None),
];
const GEMINI_EVENTS: [Event; 5] = [
    ("BeforeTool", Some("^(replace|write_file|run_shell_command)$")),
    ("AfterTool", Some("^(read_file|replace|write_file|run_shell_command)$")),
    ("SessionStart", None),
    ("BeforeAgent", None),
    ("AfterAgent", None),
];
const CURSOR_EVENTS: [Event; 5] =
    [("preToolUse", None), ("postToolUse", None), ("postToolUseFailure", None), ("sessionStart", None), ("stop", None)];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum HookedClient {
    #[value(aliases = ["claude", "claude code"])]
    ClaudeCode,
    Codex,
    #[value(aliases = ["gemini-cli", "gemini cli"])]
    Gemini,
    Opencode,
    Cursor,
}

/// The state of a client's hooks in a project.
pub enum Hooks {
    Installed,
    /// Some are missing or changed, or they name another copy of this program.
    Differing,
    Missing,
}

impl HookedClient {
    /// What `better-mcp hook` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    pub(super) fn client(self) -> Client {
        match self {
            Self::ClaudeCode => Client::ClaudeCode,
            Self::Codex => Client::Codex,
            Self::Gemini => Client::Gemini,
            Self::Opencode => Client::Opencode,
            Self::Cursor => Client::Cursor,
        }
    }

    /// An editor's extension or an app has no program on `PATH`, but it has settings in the home folder.
    pub(super) fn is_installed(self) -> bool {
        let (program, settings) = match self {
            Self::ClaudeCode => ("claude", ".claude"),
            Self::Codex => ("codex", ".codex"),
            Self::Gemini => ("gemini", ".gemini"),
            Self::Opencode => ("opencode", ".config/opencode"),
            Self::Cursor => ("cursor", ".cursor"),
        };
        on_path(program).is_some() || dirs::home_dir().is_some_and(|home| home.join(settings).is_dir())
    }

    pub(super) fn files(self, root: &Path) -> Result<Vec<File>> {
        let program = self.client().program()?;
        let flags = Flags { compact: true, ..Flags::default() };
        let (key, server) = self.client().server(&Source { workspace: true, flags, ..Source::default() })?;
        let entry = Part::Entry { key, server };
        let hooks = |events, seconds| Part::Hooks(HookList::grouped(self.name(), &program, events, seconds));
        let json = |name, parts| File { name, content: Content::Json(parts) };
        Ok(match self {
            Self::ClaudeCode => {
                let allow = Part::TrustItem { list: &["permissions", "allow"], item: "mcp__better-mcp" };
                let enable = Part::TrustItem { list: &["enabledMcpjsonServers"], item: NAME };
                let starts = HookList::grouped(self.name(), &program, &CLAUDE_STARTS, FURNISHING_SECONDS + 5);
                let all = HookList::grouped(self.name(), &program, &CLAUDE_EVENTS, 5).and(starts);
                let settings = vec![Part::Hooks(all), allow, enable];
                vec![json(".mcp.json", vec![entry]), json(".claude/settings.json", settings)]
            }
            Self::Codex => {
                let trust = Part::TrustField { key, field: "default_tools_approval_mode", value: json!("approve") };
                let config = File { name: ".codex/config.toml", content: Content::Toml(vec![entry, trust]) };
                // It warns of a longer timeout at a session's end.
                vec![config, json(".codex/hooks.json", vec![hooks(&CODEX_EVENTS, 3)])]
            }
            Self::Gemini => {
                let trust = Part::TrustField { key, field: "trust", value: json!(true) };
                // Its timeouts are in milliseconds.
                vec![json(".gemini/settings.json", vec![entry, trust, hooks(&GEMINI_EVENTS, 5000)])]
            }
            Self::Opencode => {
                let name = if root.join("opencode.jsonc").exists() { "opencode.jsonc" } else { "opencode.json" };
                let plugin = PLUGIN.replace(&format!("PROGRAM = \"{NAME}\""), &format!("PROGRAM = {}", json!(program)));
                let plugin = File { name: ".opencode/plugins/better-mcp.js", content: Content::Whole(plugin) };
                vec![json(name, vec![Part::OpencodeSchema, entry, Part::OpencodePermission]), plugin]
            }
            Self::Cursor => {
                let hooks = Part::Hooks(HookList::for_cursor(&program, &CURSOR_EVENTS));
                vec![json(".cursor/mcp.json", vec![entry]), json(".cursor/hooks.json", vec![hooks])]
            }
        })
    }

    pub fn hooks_in(self, root: &Path) -> Result<Hooks> {
        let Some(file) = self.files(root)?.into_iter().find_map(File::only_hooks) else { return Ok(Hooks::Missing) };
        let is_reached = |goal| file.edit(root, goal).map(|edit| edit.old == edit.new);
        Ok(if is_reached(Goal::Remove)? {
            Hooks::Missing
        } else if is_reached(Goal::Install { trusts: false })? {
            Hooks::Installed
        } else {
            Hooks::Differing
        })
    }

    /// What only the person can do.
    pub(super) fn steps_left(self, trusts: bool) -> &'static str {
        match self {
            Self::ClaudeCode => {
                "Start Claude Code again in this folder, and accept the folder and the server if it asks."
            }
            Self::Codex => {
                "Start Codex again, trust the project, and trust each hook in /hooks. Until then it skips them in silence."
            }
            Self::Gemini => "Start Gemini CLI again in this folder, and trust the folder if it asks.",
            Self::Opencode => "Start opencode again.",
            Self::Cursor if trusts => {
                "Cursor is untested. Enable the server in its settings, and allow its tools there: --trust cannot."
            }
            Self::Cursor => "Cursor is untested. Enable the server in its settings.",
        }
    }
}
