//! The file that a SQLite URL means. Programs disagree on that, so it is the likeliest reading that exists.

use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::url::Dialect;

/// Symfony's name for the project's folder.
const PROJECT_FOLDER: &str = "%kernel.project_dir%";

/// Takes what follows the scheme, and resolves links. Relative paths start at `base`.
///
/// The answer can change with time, since a migration may make the file.
pub fn locate(location: &str, dialect: Dialect, base: &Path) -> Result<PathBuf> {
    let location = location.replace(PROJECT_FOLDER, ".");
    let written = location.trim_prefix("//");
    let (path, query) = written.split_once('?').unwrap_or((written, ""));
    let path = percent_decode_str(path).decode_utf8_lossy();
    if path.is_empty() || path.ends_with(":memory:") || query.split('&').any(|pair| pair == "mode=memory") {
        return Err(Error::invalid("tools.db.url names no file").hint("Write it as sqlite:data/app.db."));
    }
    // SQLite's own `file:` URI may follow a driver's scheme.
    let uri = path.trim_prefix('/').strip_prefix("file:");
    let after_three_slashes = path.strip_prefix('/').filter(|_| location.starts_with("///"));
    // The likeliest comes first.
    let readings = if let Some(path) = uri {
        vec![base.join(path)]
    } else if let Some(in_home) = path.strip_prefix("~/").and_then(|path| Some(dirs::home_dir()?.join(path))) {
        vec![in_home]
    } else if dialect == Dialect::Prisma {
        as_prisma_reads(&path, base)
    } else if let Some(path) = after_three_slashes {
        of_three_slashes(path, dialect, base)
    } else {
        vec![base.join(&*path)]
    };
    // A file's name may hold `?` and `%` themselves.
    let literal = written.contains(['?', '%']).then(|| base.join(written));
    let existing = literal.iter().chain(&readings).find(|path| path.exists());
    let in_a_folder = || readings.iter().find(|path| path.parent().is_some_and(Path::is_dir));
    Ok(resolve_existing(existing.or_else(in_a_folder).unwrap_or(&readings[0])))
}

/// Prisma starts at its schema's folder, and from version 7, which needs a config file, at the project's.
fn as_prisma_reads(path: &str, base: &Path) -> Vec<PathBuf> {
    let [by_schema, by_project] = [base.join("prisma").join(path), base.join(path)];
    if base.join("prisma.config.ts").exists() { vec![by_project, by_schema] } else { vec![by_schema, by_project] }
}

/// SQLAlchemy and Django read `sqlite:///app.db` as a relative path, which Flask starts at `instance`, and take a
/// fourth slash for an absolute one. To most others it is absolute.
fn of_three_slashes(path: &str, dialect: Dialect, base: &Path) -> Vec<PathBuf> {
    let absolute = Path::new("/").join(path);
    let mut readings = vec![base.join(path), base.join("instance").join(path)];
    // Nobody keeps a database at the top of the disk.
    let is_likely_absolute = !path.starts_with('.') && path.contains('/');
    match dialect {
        Dialect::SqlAlchemy => {}
        _ if is_likely_absolute => readings.insert(0, absolute),
        _ => readings.push(absolute),
    }
    readings
}
