//! Where `tracing` writes: standard error, or the shared server's rotated log.
//!
//! The log begins before there is a server, so it makes the vault that the server is to keep its secrets in.
//! No line holds a secret that this vault knows of.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use base::Result;
use base::os::files::private_options;
use base::secrets::Vault;
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const MAX_BYTES: usize = 10 << 20;
const OLD_LOGS: usize = 2;

pub fn to_stderr() -> Arc<Vault> {
    install(|line| _ = io::stderr().write_all(line))
}

/// The log begins anew when its file is deleted, and drops the lines that a full disk does not take.
pub fn to_file(path: &Path) -> Result<Arc<Vault>> {
    path.parent().map(base::home::create_private_dir).transpose()?;
    let (path, mut open) = (path.to_owned(), None);
    Ok(install(move |line| {
        open = open.take().filter(|_| path.exists()).or_else(|| open_rotating(&path).ok());
        if let Some(file) = &mut open {
            _ = file.write_all(line);
        }
    }))
}

/// A full log becomes `NAME.1`.
fn open_rotating(path: &Path) -> io::Result<FileRotate<AppendCount>> {
    let mut options = private_options();
    options.create(true).append(true);
    // The library keeps quiet about a file that it cannot open.
    options.open(path)?;
    let limit = ContentLimit::BytesSurpassed(MAX_BYTES);
    Ok(FileRotate::new(path, AppendCount::new(OLD_LOGS), limit, Compression::None, Some(options)))
}

/// Each write is a whole line of the log.
struct Masked<F> {
    write_line: F,
    vault: Arc<Vault>,
}

impl<F: FnMut(&[u8])> Write for Masked<F> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        (self.write_line)(&self.vault.known().in_output.mask_bytes(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn install(write_line: impl FnMut(&[u8]) + Send + 'static) -> Arc<Vault> {
    let vault = Arc::<Vault>::default();
    let writer = Mutex::new(Masked { write_line, vault: vault.clone() });
    let asked = std::env::var("RUST_LOG").ok().and_then(|filter| filter.parse::<Targets>().ok());
    let usual = || Targets::new().with_default(Level::ERROR).with_target("better_mcp", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    tracing_subscriber::registry().with(lines).with(asked.unwrap_or_else(usual)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    vault
}
