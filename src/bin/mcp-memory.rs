//! Becomes the `better-mcp` beside it, under the name at which that serves memory alone.

use std::io::Write;
use std::process::ExitCode;

use base::os::process::{replace_with, set_name};

fn main() -> ExitCode {
    let error = match std::env::current_exe().and_then(std::fs::canonicalize) {
        Ok(own) => {
            let mut command = base::process::command(own.with_file_name("better-mcp"));
            set_name(command.args(std::env::args_os().skip(1)), "mcp-memory");
            replace_with(command)
        }
        Err(error) => error,
    };
    _ = writeln!(std::io::stderr(), "error: Cannot run better-mcp, which must be in mcp-memory's folder: {error}");
    ExitCode::FAILURE
}
