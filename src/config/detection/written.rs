//! The scripts and targets that a project's authors wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::folder::Folder;
use super::includes;
use super::risk::{self, Runner};
use super::targets::{self, Target};

#[derive(Default)]
pub struct Written {
    /// Those of `package.json`.
    pub scripts: BTreeMap<String, String>,
    pub make: Vec<Target>,
    pub just: Vec<Target>,
    /// What the Makefile and the justfile include, or would if it were there.
    pub included: Vec<PathBuf>,
    risky: BTreeSet<(Runner, String)>,
}

impl Written {
    pub fn read(folder: &Folder) -> Self {
        let scripts = folder.package()["scripts"].as_object().into_iter().flatten();
        let scripts = scripts.filter_map(|(name, line)| Some((name.clone(), line.as_str()?.into()))).collect();
        let mut included = Vec::new();
        let (makefiles, variables) = includes::makefiles(folder, &mut included);
        let make: Vec<_> = makefiles.iter().flat_map(|text| targets::make(text, &variables)).collect();
        let justfiles = includes::justfiles(folder, &mut included);
        let just: Vec<_> = justfiles.iter().flat_map(|(module, text)| targets::just(module, text)).collect();
        Self { risky: risk::risky(&scripts, &make, &just), scripts, make, just, included }
    }

    pub fn is_risky(&self, runner: Runner, name: &str) -> bool {
        self.risky.contains(&(runner, name.into()))
    }
}
