//! Where `tracing` writes: standard error, or the shared server's rotated log.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use better_mcp_actors::Result;
use better_mcp_actors::error::Context;
use better_mcp_actors::secrets::Vault;
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const LOG_BYTES: usize = 10 << 20;
const OLD_LOGS: usize = 2;

/// The log belongs to the process, and begins before there is a server.
static VAULT: OnceLock<Arc<Vault>> = OnceLock::new();

pub fn to_stderr() {
    install(io::stderr());
}

pub fn to_file(path: &Path) -> Result<()> {
    path.parent().map(better_mcp_actors::home::create_private_dir).transpose()?;
    install(LogFile { path: path.into(), rotating: None });
    Ok(())
}

/// Begins anew when its file is deleted, and drops the lines that a full disk does not take.
struct LogFile {
    path: PathBuf,
    rotating: Option<FileRotate<AppendCount>>,
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.rotating.take_if(|_| !self.path.exists());
        if self.rotating.is_none() && self.path.parent().is_some_and(Path::is_dir) {
            let limit = ContentLimit::BytesSurpassed(LOG_BYTES);
            self.rotating =
                Some(FileRotate::new(&self.path, AppendCount::new(OLD_LOGS), limit, Compression::None, None));
        }
        if let Some(file) = &mut self.rotating {
            _ = file.write_all(line);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn open_for_append(path: &Path) -> Result<std::fs::File> {
    path.parent().map(better_mcp_actors::home::create_private_dir).transpose()?;
    std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .context(format_args!("Cannot open {}", path.display()))
}

/// From now on no line holds a secret that this vault knows of.
pub fn mask_secrets_of(vault: &Arc<Vault>) {
    _ = VAULT.set(vault.clone());
}

/// Each write is a whole line of the log.
struct Masked<W>(W);

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let known = VAULT.get().map(|vault| vault.known()).unwrap_or_default();
        self.0.write_all(&known.in_output.mask_bytes(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn install(writer: impl Write + Send + 'static) {
    let asked = std::env::var("RUST_LOG").ok().and_then(|filter| filter.parse::<Targets>().ok());
    let usual = || Targets::new().with_default(Level::ERROR).with_target("better_mcp", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(Mutex::new(Masked(writer))).with_target(false);
    tracing_subscriber::registry().with(lines).with(asked.unwrap_or_else(usual)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}
