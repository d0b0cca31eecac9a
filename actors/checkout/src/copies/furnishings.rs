//! Keeping a copy's ignored files in step with the checkout's.
//!
//! What an agent's runs write there is kept for its next run, so that it can build and then test. All of it is taken
//! back when another agent comes, when the checkout changes the same files, or when a run has removed any.

use std::path::{Path, PathBuf};

use base::Result;
use base::notices::Notices;
use base::os::bytes_of;
use base::stamps::Stamp;
use parking_lot::Mutex;

use super::cargo::has_cargo_build;
use super::changes::ChangeFinder;
use super::files::{Paths, is_under_any, kind_at, outermost};
use super::ignored::Ignored;
use super::inventory::{INCLUDE_FILE, Inventory, candidates, is_foreign, is_other_repository, stays_ignored};
use super::mirror::{Mirror, is_link_to_modules};
use super::relocation::Relocation;
use super::role::{Patches, holds_packages};
use super::site::Site;
use super::tracked::Tracked;
use crate::naming::list;

/// Paths are from the top.
pub struct Furnishings {
    inventory: Inventory,
    in_checkout: ChangeFinder,
    /// The folders that package managers fill.
    pub package_folders: Paths,
    /// Each `node_modules` that is a link, with the stamp of the folder that it leads to, which no watcher covers.
    linked_modules: Vec<(PathBuf, Option<Stamp>)>,
    /// What runs have written since all was last taken back.
    outputs: Paths,
    has_cargo_build: bool,
    relocated: Paths,
}

impl Furnishings {
    /// Compares every file.
    pub fn make(site: &Site, tracked: &Tracked, notices: &Notices) -> Result<Self> {
        let inventory = Inventory::take(site)?;
        let in_checkout = ChangeFinder::start(&site.watches, site.original(), &mut skips(site, &inventory));
        let mut roots = candidates(site);
        let linked = roots.iter().filter(|root| is_link_to_modules(&site.original().join(root)));
        let linked_modules = linked.map(|root| (root.clone(), Stamp::at(&site.original().join(root)))).collect();
        let in_copy = Ignored::below(&site.top).roots(|_| false);
        // Nothing says which of these a run has written.
        let outputs = in_copy.clone();
        let has_cargo_build = has_cargo_build(site, &outputs);
        let mut ignored = Ignored::below(site.original());
        roots.extend(in_copy.into_iter().filter(|root| is_carried_or_absent(site, root, &mut ignored)));
        roots.retain(|root| !inventory.leaves_out(root));
        let mut in_copy = Ignored::below(&site.top);
        roots.extend(inventory.included.iter().filter(|path| in_copy.root_of(path).is_some()).cloned());
        let (package_folders, relocated) = Default::default();
        let mut made =
            Self { inventory, in_checkout, package_folders, linked_modules, outputs, has_cargo_build, relocated };
        made.mirror(site, tracked, &roots, site.relocation(), notices)?;
        made.outputs.clear();
        made.tell_of_left_out(site, notices);
        Ok(made)
    }

    /// `touched` is what runs have changed in the copy, and `rewritten` what has since changed among its tracked files.
    /// It returns whether it has written anything, or `None` if every file must be compared.
    pub fn update(
        &mut self,
        site: &Site,
        tracked: &Tracked,
        [touched, rewritten]: [&Paths; 2],
        keeps_outputs: bool,
        notices: &Notices,
    ) -> Result<Option<bool>> {
        let Some(mut stale) = self.changed_in_checkout(site, rewritten) else { return Ok(None) };
        let (mut in_copy, mut ignored) = (Ignored::below(&site.top), Ignored::below(site.original()));
        let is_output = |path: &&PathBuf| !rewritten.contains(*path) && !self.inventory.leaves_out(path);
        let written = Vec::from_iter(
            touched.iter().filter(is_output).filter(|path| is_carried_or_absent(site, path, &mut ignored)),
        );
        let is_carried = |path: &Path| kind_at(&site.original().join(path)).is_some();
        let is_damaged = written
            .iter()
            .filter(|path| is_carried(path) && !in_copy.is_cache(path))
            .any(|path| kind_at(&site.top.join(path)).is_none() || site.view.is_secret(bytes_of(path)));
        self.outputs.extend(written.into_iter().cloned());
        self.has_cargo_build = self.has_cargo_build || has_cargo_build(site, touched);
        let changed_packages =
            self.package_folders.iter().filter(|folder| stale.iter().any(|path| path.starts_with(folder)));
        let changed = Paths::from_iter(changed_packages.chain(&stale).cloned());
        let takes_back = !keeps_outputs || is_damaged || self.outputs.iter().any(|path| is_under_any(path, &changed));
        if takes_back {
            stale.extend(self.outputs.iter().cloned());
        }
        self.mirror(site, tracked, &stale, site.relocation(), notices)?;
        if takes_back {
            self.outputs.clear();
        }
        Ok(Some(!stale.is_empty()))
    }

    /// Readies the files for the copy's move to `destination`.
    pub fn relocate(&mut self, site: &Site, tracked: &Tracked, destination: &Path, notices: &Notices) -> Result<()> {
        let (files, relocation) = (self.relocated.clone(), Relocation::new(site.original(), destination));
        // No build has read them yet, so they need not look new.
        self.outputs = files.clone();
        self.mirror(site, tracked, &files, relocation, notices)
    }

    /// The carried paths that have changed. `None` if a new inventory is due.
    fn changed_in_checkout(&mut self, site: &Site, rewritten: &Paths) -> Option<Paths> {
        let top = site.original();
        let changed = self.in_checkout.look(&mut skips(site, &self.inventory))?.clone();
        self.in_checkout.forget();
        let (mut ignored, mut in_copy, mut stale) = (Ignored::below(top), Ignored::below(&site.top), Paths::new());
        for path in changed.iter().chain(rewritten) {
            let root = ignored.root_of(path);
            let is_rule = path.ends_with(".gitignore") && root.is_none() || path == Path::new(INCLUDE_FILE);
            let has_gone = self.inventory.left_out.contains(path) && kind_at(&top.join(path)).is_none();
            if is_rule || has_gone || path.starts_with(Patches::FOLDER) {
                return None;
            }
            let Some(root) = root.filter(|_| !self.inventory.leaves_out(path)) else {
                // A folder may have taken ignored files with it.
                stale.extend(self.gone_with(site, path));
                continue;
            };
            let is_in_reach = || {
                !root.ancestors().skip(1).any(|above| above.file_name().is_some() && is_other_repository(site, above))
            };
            if is_under_any(path, &stale)
                || !ignored.is_cache(path) && stays_ignored(site, root, &mut in_copy) && is_in_reach()
            {
                stale.insert(path.clone());
            }
        }
        let is_same = |(link, stamp): &(PathBuf, _)| Stamp::at(&top.join(link)) == *stamp;
        (self.linked_modules.iter().all(is_same) && self.inventory.admit(site, &outermost(&stale))).then_some(stale)
    }

    /// What the copy still has of the ignored files in a folder that has left the checkout.
    fn gone_with(&self, site: &Site, folder: &Path) -> Paths {
        if kind_at(&site.original().join(folder)).is_some() || !site.top.join(folder).is_dir() {
            return Paths::new();
        }
        let mut roots =
            Ignored::below(&site.top).roots(|other| !other.starts_with(folder) && !folder.starts_with(other));
        roots.retain(|root| root.starts_with(folder));
        roots
    }

    fn mirror(
        &mut self,
        site: &Site,
        tracked: &Tracked,
        paths: &Paths,
        relocation: Relocation,
        notices: &Notices,
    ) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let paths_to_mirror = outermost(paths);
        let mirror = Mirror {
            site,
            relocation,
            inventory: &self.inventory,
            patches: Patches::in_any(&[site.original(), &site.top]),
            tracked: tracked.files_under(&site.view, paths)?,
            outputs: &self.outputs,
            has_cargo_build: self.has_cargo_build,
            report: Mutex::default(),
        };
        let report = mirror.run(&paths_to_mirror)?;
        self.relocated.extend(report.relocated);
        let is_outermost = |folder: &&Path| !folder.ancestors().skip(1).any(|above| above.ends_with("node_modules"));
        let folders =
            paths_to_mirror.into_iter().filter(is_outermost).filter(|path| holds_packages(&site.top.join(path)));
        self.package_folders.extend(folders.map(PathBuf::from));
        if !report.unreadable.is_empty() {
            notices.add(format!("Not copied, since it cannot be read: {}.", names(site, &report.unreadable)));
        }
        Ok(())
    }

    pub fn tell_of_left_out(&self, site: &Site, notices: &Notices) {
        let missing =
            Paths::from_iter(self.inventory.left_out.iter().filter(|path| !site.top.join(path).exists()).cloned());
        if !missing.is_empty() {
            notices.add(format!(
                "Build output or large ignored files were not copied: {}. Build them there, or list them in {INCLUDE_FILE}.",
                names(site, &missing)
            ));
        }
    }
}

/// False for what the checkout has and does not ignore, such as another agent's new file.
fn is_carried_or_absent(site: &Site, path: &Path, ignored: &mut Ignored) -> bool {
    ignored.root_of(path).is_some() || kind_at(&site.original().join(path)).is_none()
}

/// The folders of the checkout in which no change matters.
fn skips<'a>(site: &'a Site, inventory: &'a Inventory) -> impl FnMut(&Path) -> bool + 'a {
    let mut ignored = Ignored::below(site.original());
    move |folder| {
        inventory.leaves_out_all_in(folder)
            || ignored.is_cache(folder)
            || is_foreign(site, &site.original().join(folder))
    }
}

fn names(site: &Site, paths: &Paths) -> String {
    list(paths.iter().map(|path| site.view.show(bytes_of(path))).collect())
}
