//! `connect`: the entry that attaches an MCP client to the workspace's shared server.

use std::path::Path;

use base::Result;
use base::error::Context;
use base::home::resolve_existing;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::target::Target;
use super::terminal::{complain, say};
use crate::config::Source;

const NAME: &str = "better-mcp";

#[derive(Args)]
pub struct Connect {
    /// The client [default: all]
    #[arg(ignore_case = true)]
    client: Option<Client>,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Client {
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

impl Connect {
    pub fn run(self) -> Result<()> {
        let source = Source { workspace: true, ..self.target.source()? };
        // One client's entry is all of standard output, so that it can be redirected into the file.
        if let Some(client) = self.client {
            let entry = client.entry(&source)?;
            complain(client.heading());
            say(entry);
            return Ok(());
        }
        for client in Client::value_variants() {
            say(format_args!("{}\n{}\n", client.heading(), client.entry(&source)?));
        }
        Ok(())
    }
}

impl Client {
    fn heading(self) -> &'static str {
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

    fn entry(self, source: &Source) -> Result<String> {
        let (command, args) = (json!(self.program()?), self.arguments(source)?);
        let plain = json!({"command": command, "args": args});
        let typed = json!({"type": "stdio", "command": command, "args": args});
        let (key, server) = match self {
            Self::ClaudeCode | Self::Cursor => ("mcpServers", typed),
            Self::ClaudeDesktop | Self::Gemini | Self::Cline => ("mcpServers", plain),
            Self::Vscode => ("servers", typed),
            Self::Zed => ("context_servers", plain),
            Self::Opencode => {
                let words: Vec<_> = [command].into_iter().chain(args.iter().map(|word| json!(word))).collect();
                ("mcp", json!({"type": "local", "command": words}))
            }
            // JSON's strings and arrays are TOML's and YAML's too.
            Self::Codex => return Ok(format!("[mcp_servers.{NAME}]\ncommand = {command}\nargs = {}", json!(args))),
            Self::Hermes => {
                return Ok(format!("mcp_servers:\n  {NAME}:\n    command: {command}\n    args: {}", json!(args)));
            }
        };
        Ok(format!("{:#}", json!({key: {NAME: server}})))
    }

    /// The bare name where that finds this very program, so that the entry can be committed.
    fn program(self) -> Result<String> {
        let own = resolve_existing(&std::env::current_exe().context("Cannot find this program")?);
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let found = std::env::split_paths(&search_path).find_map(|folder| folder.join(NAME).canonicalize().ok());
        Ok(if found.as_ref() == Some(&own) && !self.is_global() { NAME.into() } else { text(&own) })
    }

    fn arguments(self, source: &Source) -> Result<Vec<String>> {
        // An entry that named the home folder would pass for a deliberate choice of it.
        let names_root =
            source.root.is_some() || self.is_global() && source.config_file.is_none() && !source.root_is_accidental();
        let root = names_root.then(|| source.workspace_root()).transpose()?;
        let mut arguments = vec!["run".into()];
        arguments.extend(source.arguments(root).iter().map(|word| text(word.as_ref())));
        arguments.extend(source.flags.read_only.then(|| "--read-only".into()));
        Ok(arguments)
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}
