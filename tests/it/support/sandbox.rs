use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use super::{Client, assert_contains};

pub const BINARY: &str = env!("CARGO_BIN_EXE_better-mcp");

/// A new pseudo-terminal.
pub fn terminal() -> std::fs::File {
    std::fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap()
}

/// Runs a program, which must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", shown(&output));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn shown(output: &Output) -> String {
    format!("{}\n{}{}", output.status, String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

/// The standard error of a process that must have exited with 1 and named `cause` there.
#[track_caller]
pub fn failed(output: Output, cause: &str) -> String {
    assert_eq!(output.status.code(), Some(1), "{}", shown(&output));
    let message = String::from_utf8(output.stderr).unwrap();
    assert_contains(&message, cause);
    message
}

/// Lets a program reach the package registries and the Rust toolchain as the developer's own programs do.
pub fn with_tools(command: &mut Command) -> &mut Command {
    let (home, cache) = (PathBuf::from(std::env::var_os("HOME").unwrap()), Path::new(env!("CARGO_TARGET_TMPDIR")));
    command.env("RUSTUP_HOME", home.join(".rustup")).env("NPM_CONFIG_USERCONFIG", home.join(".npmrc"));
    let words = ["CERT", "CA_BUNDLE", "PROXY", "PIP_", "UV_", "NPM_CONFIG_", "RUSTUP_"];
    command.envs(std::env::vars().filter(|(name, _)| words.iter().any(|word| name.to_uppercase().contains(word))));
    command
        .env("XDG_CACHE_HOME", cache)
        .env("npm_config_cache", cache.join("npm"))
        .env("npm_config_prefer_offline", "true")
}

/// A project folder with its own home folder and `BETTER_MCP_HOME`. Dropping it stops its shared server.
pub struct Sandbox {
    /// The folder that holds the three below.
    pub base: PathBuf,
    pub root: PathBuf,
    pub user_home: PathBuf,
    pub state: PathBuf,
    /// Set for every program that it starts.
    pub environment: Vec<(&'static str, String)>,
    folder: Arc<TempDir>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let [root, user_home, state] = ["app", "home", "state"].map(|name| base.join(name));
        let sandbox = Self { base, root, user_home, state, environment: Vec::new(), folder: folder.into() };
        std::fs::create_dir(&sandbox.root).unwrap();
        sandbox.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        sandbox
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        sandbox.write_all(files);
        sandbox
    }

    /// With a config that its person has trusted.
    pub fn with_config(config: Value) -> Self {
        let sandbox = Self::new();
        sandbox.write("better-mcp.json", config.to_string());
        // It fails for a config with a mistake, which some tests want.
        sandbox.at_terminal(&["trust"]);
        sandbox
    }

    /// Runs the binary as a person does, with a terminal for its input.
    pub fn at_terminal(&self, arguments: &[&str]) -> Output {
        self.command(arguments).stdin(terminal()).output().unwrap()
    }

    #[track_caller]
    pub fn succeed_at_terminal(&self, arguments: &[&str]) -> String {
        succeed(self.command(arguments).stdin(terminal()))
    }

    /// Trusts all that the settings ask for now, and returns what was printed.
    #[track_caller]
    pub fn trust(&self) -> String {
        self.succeed_at_terminal(&["trust"])
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// The folder with the journal and the logs, once a server has made it.
    pub fn workspace_state(&self) -> PathBuf {
        std::fs::read_dir(self.state.join("workspaces")).unwrap().next().unwrap().unwrap().path()
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn write_all(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| self.write(path, content));
    }

    /// Another process makes the file. If this one did, a child that another test starts meanwhile could inherit it
    /// open for writing, and then it could not be executed.
    pub fn write_program(&self, path: &str, source: &str) {
        let script = r#"mkdir -p "$(dirname "$1")"; printf %s "$2" > "$1"; chmod +x "$1""#;
        succeed(self.program("sh").args(["-ec", script, "sh", path, source]));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    /// Any program, in the project's folder, seeing none of the developer's own settings.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().stdin(Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("LANG", "C.UTF-8").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", &self.user_home).env("BETTER_MCP_HOME", &self.state);
        command.envs(self.environment.clone());
        command
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        succeed(self.program("git").args(arguments))
    }

    /// Commits everything, making the repository first if there is none.
    pub fn commit_all(&self, message: &str) {
        self.git(&["init", "-q"]);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// Has git make a worktree, on a branch named after its folder, with these options before `worktree`. Gives this
    /// sandbox as it is seen from there.
    pub fn add_worktree(&self, path: &str, options: &[&str]) -> Self {
        self.git(&[options, &["worktree", "add", "-q", path]].concat());
        let [base, user_home, state] = [&self.base, &self.user_home, &self.state].map(PathBuf::from);
        let (root, environment) = (self.path(path).canonicalize().unwrap(), self.environment.clone());
        Self { base, root, user_home, state, environment, folder: self.folder.clone() }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    /// The binary, started by a shell that first runs `preamble`, such as `umask 077`.
    pub fn command_after(&self, preamble: &str, arguments: &[&str]) -> Command {
        let mut command = self.program("sh");
        command.args(["-c", &format!("{preamble}; exec \"$0\" \"$@\""), BINARY]).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Runs the binary, which must succeed, and returns its standard output.
    #[track_caller]
    pub fn succeed(&self, arguments: &[&str]) -> String {
        succeed(&mut self.command(arguments))
    }

    /// Runs the binary, which must exit with 1 and name `cause`, and returns its standard error.
    #[track_caller]
    pub fn fail(&self, arguments: &[&str], cause: &str) -> String {
        failed(self.run(arguments), cause)
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.succeed(&["status", "--json"])).unwrap()
    }

    pub fn server_pid(&self) -> u32 {
        self.status()["pid"].as_u64().unwrap() as u32
    }

    /// Ends the shared server with SIGKILL, waits until it is gone, and returns its PID.
    pub fn kill_server(&self) -> u32 {
        let pid = self.server_pid();
        super::signal(pid, "KILL");
        // A zombie's sockets stay open until its last thread has ended, and until then its state has an `l`.
        super::eventually("the server is gone", || {
            let state = super::ps("stat", pid);
            state.is_empty() || (state.contains('Z') && !state.contains('l'))
        });
        pid
    }

    /// A client of a private server.
    pub fn client(&self) -> Client {
        Client::start(&mut self.command(&["run"]))
    }

    /// A named agent on the shared server.
    pub fn agent(&self, name: &str) -> Client {
        Client::start(self.command(&["run", "--workspace"]).env("BETTER_MCP_AGENT", name))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if Arc::strong_count(&self.folder) == 1 && self.state.join("workspaces").exists() {
            _ = self.command(&["stop"]).output();
        }
    }
}
