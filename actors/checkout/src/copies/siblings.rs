//! Links beside a copy to the folders beside its checkout, so that a dependency at `../library` is found.

use std::io;

use base::os::{FileKind, bytes_of};

use super::files::{entries, make_link};
use super::site::Site;

/// A folder with more entries, such as `/tmp`, is no collection of projects.
const MAX_SIBLINGS: usize = 500;

/// Files, hidden folders and `node_modules` are left out: tools that look upwards would take them for the copy's own.
pub fn link_siblings(site: &Site) -> io::Result<()> {
    let (Some(parent), Some(slot)) = (site.original().parent(), site.top.parent()) else { return Ok(()) };
    let (siblings, linked) = (entries(parent), entries(slot));
    if siblings.len() > MAX_SIBLINGS {
        return Ok(());
    }
    for (name, kind) in siblings {
        let is_wanted = !bytes_of(&name).starts_with(b".") && name != "node_modules";
        let is_folder = || kind == FileKind::Folder || kind == FileKind::Link && parent.join(&name).is_dir();
        if is_wanted && !linked.iter().any(|(present, _)| *present == name) && is_folder() {
            make_link(&slot.join(&name), &parent.join(&name))?;
        }
    }
    Ok(())
}
