//! Which variables a child process gets, and which make two calls differ.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// A link that fnm makes for each shell, to the Node version in use there. It is in `PATH` too.
pub const FNM_LINK: &str = "FNM_MULTISHELL_PATH";

/// Variables that only name the terminal, the folder or the agent. A final `*` stands for any ending.
const INCIDENTAL: &str = "_ PWD OLDPWD INIT_CWD SHLVL TERM TERM_* TERMINAL_EMULATOR TERMINATOR_* TERMINFO COLORTERM \
    COLORFGBG COLUMNS LINES TTY GPG_TTY STY WINDOW WINDOWID TMUX TMUX_* ZELLIJ ZELLIJ_* SSH_TTY SSH_CLIENT \
    SSH_CONNECTION XDG_SESSION_ID SECURITYSESSIONID LC_TERMINAL* ITERM_* KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* \
    KONSOLE_* GNOME_TERMINAL_* VTE_VERSION WT_SESSION WT_PROFILE_ID WSL_INTEROP STARSHIP_SESSION_KEY ATUIN_SESSION \
    ATUIN_HISTORY_ID VSCODE_* WORKSPACE_FOLDER_PATHS BETTER_MCP_AGENT CLAUDECODE CLAUDE_PROJECT_DIR \
    CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SSE_PORT CURSOR_AGENT CURSOR_TRACE_ID CODEX_THREAD_ID \
    GEMINI_CLI OPENCODE";

pub fn is_incidental(name: &OsStr) -> bool {
    INCIDENTAL.split_ascii_whitespace().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.as_encoded_bytes().starts_with(start.as_bytes()),
        None => name == pattern,
    })
}

/// A variable's value for comparing two calls. fnm's links are followed, since each shell has its own.
pub fn comparable(name: &OsStr, value: &OsStr, link: Option<&Path>) -> OsString {
    let folder = link.filter(|link| link.is_absolute() && (name == "PATH" || name == FNM_LINK)).and_then(Path::parent);
    let Some(folder) = folder else { return value.into() };
    let follow = |path: PathBuf| if path.starts_with(folder) { path.canonicalize().unwrap_or(path) } else { path };
    std::env::join_paths(std::env::split_paths(value).map(follow)).unwrap_or_else(|_| value.into())
}
