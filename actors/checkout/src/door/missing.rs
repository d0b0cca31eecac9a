//! The error for a path that does not exist, with a guess at what was meant.

use std::path::{Path, PathBuf};

use base::Error;
use base::error::nearest;
use base::os::exact;
use unicode_normalization::UnicodeNormalization;

use super::resolve::Walk;
use super::rules::Door;

/// How many names of a folder are searched for the one that was meant.
const MAX_CANDIDATES: usize = 5000;

/// `entry` is the name that was given, and `real` where its links lead.
pub fn not_found(door: &Door, entry: &Path, real: &Path) -> Error {
    let error = Error::not_found(format!("Path not found: `{}`", door.show(entry)));
    if entry != real {
        return error.hint(format!("It is a link to `{}`, which does not exist.", door.show(real)));
    }
    let given = real.strip_prefix(&door.project.root).unwrap_or(real);
    let meant = Walk::along(&door.workspace.root.join(given), &door.project.root);
    if meant.metadata.is_some() && meant.at != real && door.admits(&meant.at) {
        let meant = meant.last_link.filter(|link| door.admits(link)).unwrap_or(meant.at);
        return error.hint(format!("Paths start at the project's root. Did you mean `{}`?", door.show(&meant)));
    }
    let mut folders = real.ancestors().skip(1).take_while(|folder| door.admits(folder));
    let Some((folder, dir)) = folders.find_map(|folder| Some((folder, exact::open_dir(folder).ok()?))) else {
        return error;
    };
    let mut missing = real.iter().skip(folder.iter().count());
    let wanted = missing.next().unwrap_or_default().to_string_lossy();
    let entries = dir.entries().into_iter().flatten().flatten().take(MAX_CANDIDATES);
    let names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let names = names.iter().map(String::as_str).filter(|name| *name != wanted);
    let meant = |name| door.show(&folder.join(name).iter().chain(missing.clone()).collect::<PathBuf>());
    if let Some(twin) = names.clone().find(|name| name.nfc().eq(wanted.nfc())) {
        return error.hint(format!("`{}` looks the same, but its accents are encoded otherwise.", meant(twin)));
    }
    let is_slip = |name: &&str| name.len() > 2 && strsim::osa_distance(name, &wanted) == 1;
    match names.clone().find(is_slip).or_else(|| nearest(&wanted, names)) {
        Some(name) => error.hint(format!("Did you mean `{}`?", meant(name))),
        None => error.hint(format!("The nearest folder that exists is `{}`.", door.show(folder))),
    }
}
