//! The MCP clients, and the entry with which each starts the server.

use std::path::{Path, PathBuf};

use base::Result;
use base::error::Context;
use base::home::resolve_existing;
use clap::ValueEnum;
use serde_json::{Value, json};

use crate::config::Source;

/// The program's name, and that of its entry.
pub const NAME: &str = "better-mcp";
/// Codex passes on only the variables that an entry lists. These say which server and which agent is meant.
const CODEX_VARIABLES: [&str; 4] = ["BETTER_MCP_HOME", "XDG_DATA_HOME", "MCP_MEMORY_HOME", "BETTER_MCP_AGENT"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    #[value(aliases = ["claude", "claude code"])]
    ClaudeCode,
    #[value(alias = "claude desktop")]
    ClaudeDesktop,
    Cursor,
    #[value(aliases = ["vs-code", "vs code"])]
    Vscode,
    Codex,
    #[value(aliases = ["gemini-cli", "gemini cli"])]
    Gemini,
    Opencode,
    Cline,
    Zed,
    Hermes,
}

impl Client {
    pub fn heading(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code: add to .mcp.json in the project",
            Self::ClaudeDesktop => {
                "Claude Desktop: add to claude_desktop_config.json (Settings, Developer, Edit Config)"
            }
            Self::Cursor => "Cursor: add to .cursor/mcp.json in the project",
            Self::Vscode => "VS Code: add to .vscode/mcp.json in the project",
            Self::Codex => "Codex: add to ~/.codex/config.toml, or .codex/config.toml in a trusted project",
            Self::Gemini => "Gemini CLI: add to .gemini/settings.json in the project",
            Self::Opencode => "opencode: add to opencode.json in the project",
            Self::Cline => "Cline: add to cline_mcp_settings.json (MCP Servers, Configure MCP Servers)",
            Self::Zed => "Zed: add to .zed/settings.json in the project",
            Self::Hermes => "Hermes: add to ~/.hermes/config.yaml",
        }
    }

    /// Whether the client has one config for all projects. It then starts servers in any folder, with its own `PATH`.
    fn is_global(self) -> bool {
        matches!(self, Self::ClaudeDesktop | Self::Cline | Self::Hermes)
    }

    /// The key of its config that holds servers, and ours as it goes there.
    pub fn server(self, source: &Source) -> Result<(&'static str, Value)> {
        let (command, args) = (self.program()?, self.arguments(source)?);
        let plain = json!({"command": command, "args": args});
        let typed = json!({"type": "stdio", "command": command, "args": args});
        Ok(match self {
            Self::ClaudeCode | Self::Cursor => ("mcpServers", typed),
            Self::ClaudeDesktop | Self::Gemini | Self::Cline => ("mcpServers", plain),
            Self::Vscode => ("servers", typed),
            Self::Zed => ("context_servers", plain),
            Self::Opencode => ("mcp", json!({"type": "local", "command": ([vec![command], args].concat())})),
            Self::Codex => ("mcp_servers", json!({"command": command, "args": args, "env_vars": CODEX_VARIABLES})),
            Self::Hermes => ("mcp_servers", plain),
        })
    }

    /// A config that holds only our server.
    pub fn entry(self, source: &Source) -> Result<String> {
        let (key, server) = self.server(source)?;
        // JSON's strings and arrays are TOML's and YAML's too.
        let lines = |indent, sign| -> String {
            let fields = server.as_object().into_iter().flatten();
            fields.map(|(name, value)| format!("\n{indent}{name}{sign}{value}")).collect()
        };
        Ok(match self {
            Self::Codex => format!("[{key}.{NAME}]{}", lines("", " = ")),
            Self::Hermes => format!("{key}:\n  {NAME}:{}", lines("    ", ": ")),
            _ => format!("{:#}", json!({key: {NAME: server}})),
        })
    }

    /// The bare name where that finds this very program, so that the entry can be committed.
    pub fn program(self) -> Result<String> {
        let own = resolve_existing(&std::env::current_exe().context("Cannot find this program")?);
        Ok(if on_path(NAME).as_ref() == Some(&own) && !self.is_global() { NAME.into() } else { text(&own) })
    }

    fn arguments(self, source: &Source) -> Result<Vec<String>> {
        // An entry that named the home folder would pass for a deliberate choice of it.
        let names_root =
            source.root.is_some() || self.is_global() && source.config_file.is_none() && !source.root_is_accidental();
        let root = names_root.then(|| source.workspace_root()).transpose()?;
        let mut arguments = vec!["run".into()];
        arguments.extend(source.arguments(root).iter().map(|word| text(word.as_ref())));
        arguments.extend(source.flags.read_only.then(|| "--read-only".into()));
        arguments.extend(source.flags.compact.then(|| "--compact".into()));
        Ok(arguments)
    }
}

/// The file that `PATH` finds for a program, with links resolved.
pub fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).find_map(|folder| folder.join(program).canonicalize().ok())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}
