//! The front ends of better-mcp: command line, MCP, HTTP and the shared server. The tools are in `actors/`.

mod cli;
mod config;
mod daemon;
mod hooks;
mod http;
mod lifecycle;
mod logging;
mod mcp;
mod url_query;

fn main() -> std::process::ExitCode {
    // SAFETY: This is the only thread.
    unsafe { checkout::git::cache_large_folders() };
    cli::main()
}
