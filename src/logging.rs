//! Where `tracing` writes: standard error, or the shared server's rotated log.
//!
//! The log begins before there is a server, so it makes the vault that the server is to keep its secrets in.
//! No line holds a secret that this vault knows of.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::error::Context;
use base::secrets::Vault;
use base::{Result, log_file};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const OLD_LOGS: usize = 2;

pub fn to_stderr() -> Arc<Vault> {
    install(io::stderr())
}

pub fn to_file(path: &Path) -> Result<Arc<Vault>> {
    path.parent().map(base::home::create_private_dir).transpose()?;
    Ok(install(LogFile { path: path.into(), rotating: None }))
}

/// Begins anew when its file is deleted, and drops the lines that a full disk does not take.
struct LogFile {
    path: PathBuf,
    rotating: Option<log_file::LogFile>,
}

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.rotating.take_if(|_| !self.path.exists());
        if self.rotating.is_none() {
            self.rotating = log_file::open(&self.path, OLD_LOGS).ok();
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
    path.parent().map(base::home::create_private_dir).transpose()?;
    std::fs::File::options()
        .create(true)
        .append(true)
        .open(path)
        .context(format_args!("Cannot open {}", path.display()))
}

/// Each write is a whole line of the log.
struct Masked<W> {
    writer: W,
    vault: Arc<Vault>,
}

impl<W: Write> Write for Masked<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.writer.write_all(&self.vault.known().in_output.mask_bytes(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn install(writer: impl Write + Send + 'static) -> Arc<Vault> {
    let vault = Arc::<Vault>::default();
    let writer = Mutex::new(Masked { writer, vault: vault.clone() });
    let asked = std::env::var("RUST_LOG").ok().and_then(|filter| filter.parse::<Targets>().ok());
    let usual = || Targets::new().with_default(Level::ERROR).with_target("better_mcp", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    tracing_subscriber::registry().with(lines).with(asked.unwrap_or_else(usual)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    vault
}
