//! Finding a workspace's projects when no config lists them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use base::ignore_rules::IgnoredFolders;
use base::manifests;
use base::repository::is_linked_worktree;
use globset::{Glob, GlobBuilder, GlobSet};
use serde_json::Value;
use yaml_rust2::YamlLoader;

use super::folder::{Ecosystem, Folder, go_words};

const SCAN_DEPTH: usize = 3;
/// Folders of other people's packages, whether or not git ignores them.
const DEPENDENCIES: [&str; 5] = ["node_modules", "bower_components", "vendor", "venv", "site-packages"];
/// Folders whose manifests are input for tests, or other people's.
const SAMPLES: [&str; 6] = ["testdata", "test-data", "fixtures", "__fixtures__", "third_party", "third-party"];
/// `tests/e2e` may be a project, and what lies deeper is a sample.
const TESTS: [&str; 3] = ["test", "tests", "__tests__"];

/// The projects below `root`, in path order: the members that it declares, and the folders that no declaration covers.
pub fn members(root: &Folder) -> Vec<Folder> {
    let mut search = Search {
        root: &root.path,
        ignored: IgnoredFolders::below(&root.path),
        declared: HashSet::new(),
        found: BTreeMap::new(),
    };
    for declaration in [cargo(root), node(root), uv(root), go(root), gradle(root), maven(root)] {
        search.add_declared(&root.path, &declaration);
    }
    if root.gradle_settings().is_some_and(|settings| settings.computes_modules()) {
        search.declared.remove(&Ecosystem::Gradle);
    }
    search.scan(root, SCAN_DEPTH);
    search.found.into_values().collect()
}

/// Whether the npm, yarn or pnpm workspace at `root` lists the folder.
pub fn is_node_member(root: &Folder, folder: &Path) -> bool {
    let Declaration { include, exclude, .. } = node(root);
    folder
        .strip_prefix(&root.path)
        .is_ok_and(|relative| covers(&globs(&include), relative) && !covers(&globs(&exclude), relative))
}

struct Search<'a> {
    root: &'a Path,
    ignored: IgnoredFolders,
    /// The ecosystems whose members the root lists. Their other manifests are left out on purpose.
    declared: HashSet<Ecosystem>,
    found: BTreeMap<PathBuf, Folder>,
}

impl Search<'_> {
    fn add_declared(&mut self, base: &Path, declaration: &Declaration) {
        let (ecosystem, excluded) = (declaration.ecosystem, globs(&declaration.exclude));
        for path in declaration.include.iter().flat_map(|pattern| matches(base, pattern)) {
            let relative = path.strip_prefix(self.root).ok().filter(|relative| !relative.is_empty());
            if relative.is_none_or(|relative| covers(&excluded, relative)) {
                continue;
            }
            let folder = Folder::read(path.clone());
            if !folder.uses(ecosystem) || is_worktree(&folder) {
                continue;
            }
            self.declared.insert(ecosystem);
            // Maven's modules list modules of their own.
            let nested = (ecosystem == Ecosystem::Maven).then(|| maven(&folder));
            let is_new = !self.ignored.has(&path) && self.found.insert(path.clone(), folder).is_none();
            if let Some(nested) = nested.filter(|_| is_new) {
                self.add_declared(&path, &nested);
            }
        }
    }

    /// Adds the folders with a manifest or a repository of their own. What lies in a declared member is part of it.
    fn scan(&mut self, folder: &Folder, depth: usize) {
        for name in folder.subfolders().filter(|name| !name.starts_with('.') && !DEPENDENCIES.contains(name)) {
            let path = folder.path.join(name);
            if self.found.contains_key(&path) || self.ignored.has(&path) {
                continue;
            }
            let child = Folder::read(path);
            if is_worktree(&child) || child.has("CACHEDIR.TAG") || child.has("pyvenv.cfg") {
                continue;
            }
            if depth > 1 {
                self.scan(&child, depth - 1);
            }
            if self.is_project(&child) {
                self.found.insert(child.path.clone(), child);
            }
        }
    }

    fn is_project(&self, folder: &Folder) -> bool {
        // A `docs` folder often has requirements of its own without being a project.
        let is_for_docs = |ecosystem| ecosystem == Ecosystem::Python && folder.path.ends_with("docs");
        let counts =
            |ecosystem| folder.uses(ecosystem) && !self.declared.contains(&ecosystem) && !is_for_docs(ecosystem);
        let has_manifest = Ecosystem::ALL.into_iter().any(counts) && !self.is_sample(&folder.path);
        folder.has(".git") || folder.has(manifests::CONFIG) || has_manifest
    }

    fn is_sample(&self, path: &Path) -> bool {
        let names = path.trim_prefix(self.root).iter().filter_map(|name| name.to_str());
        names.rev().enumerate().any(|(steps_up, name)| SAMPLES.contains(&name) || steps_up > 1 && TESTS.contains(&name))
    }
}

/// The members that one package manager's workspace declares, as globs.
struct Declaration {
    ecosystem: Ecosystem,
    include: Vec<String>,
    exclude: Vec<String>,
}

/// The patterns are matched against an entry of the folder, so that `test/**` covers `test` itself.
const ENTRY: &str = "manifest";

fn globs(patterns: &[String]) -> GlobSet {
    let globs = patterns.iter().filter_map(|pattern| {
        let pattern = parts(pattern).chain([ENTRY]).collect::<Vec<_>>().join("/");
        GlobBuilder::new(&pattern).literal_separator(true).build().ok()
    });
    GlobSet::new(globs).unwrap_or_default()
}

fn covers(globs: &GlobSet, folder: &Path) -> bool {
    globs.is_match(folder.join(ENTRY))
}

fn parts(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.trim().split('/').filter(|part| !["", "."].contains(part))
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().filter_map(|item| Some(item.as_str()?.into())).collect()
}

fn cargo(root: &Folder) -> Declaration {
    let (manifest, workspace) = (root.cargo(), &root.cargo()["workspace"]);
    let mut include = strings(&workspace["members"]);
    if workspace.is_object() {
        // Cargo counts path dependencies as members.
        let tables = [&manifest["dependencies"], &manifest["dev-dependencies"], &workspace["dependencies"]];
        let dependencies = tables.into_iter().filter_map(Value::as_object).flat_map(|table| table.values());
        include.extend(dependencies.filter_map(|dependency| Some(dependency["path"].as_str()?.into())));
    }
    Declaration { ecosystem: Ecosystem::Cargo, include, exclude: strings(&workspace["exclude"]) }
}

fn node(root: &Folder) -> Declaration {
    let workspaces = &root.package()["workspaces"];
    let documents = root.parsed("pnpm-workspace.yaml", YamlLoader::load_from_str);
    let pnpm = documents.iter().filter_map(|document| document["packages"].as_vec()).flatten();
    let pnpm = pnpm.filter_map(|item| Some(item.as_str()?.to_owned()));
    let patterns = strings(workspaces).into_iter().chain(strings(&workspaces["packages"])).chain(pnpm);
    let (negated, include): (Vec<_>, _) = patterns.partition(|pattern| pattern.starts_with('!'));
    let exclude = negated.iter().map(|pattern| pattern[1..].into()).collect();
    Declaration { ecosystem: Ecosystem::Node, include, exclude }
}

fn uv(root: &Folder) -> Declaration {
    let workspace = &root.pyproject()["tool"]["uv"]["workspace"];
    let (include, exclude) = (strings(&workspace["members"]), strings(&workspace["exclude"]));
    Declaration { ecosystem: Ecosystem::Python, include, exclude }
}

fn go(root: &Folder) -> Declaration {
    let (mut include, mut in_block) = (Vec::new(), false);
    for line in root.text("go.work").unwrap_or_default().lines() {
        let mut words = go_words(line).peekable();
        let opens = words.next_if_eq(&"use").is_some();
        if opens || in_block {
            include.extend(words.map(String::from));
        }
        let code = line.split("//").next().unwrap_or_default();
        in_block = (in_block || opens && code.contains('(')) && !code.contains(')');
    }
    Declaration { ecosystem: Ecosystem::Go, include, exclude: Vec::new() }
}

fn gradle(root: &Folder) -> Declaration {
    let include = root.gradle_settings().map_or_default(|settings| settings.modules());
    Declaration { ecosystem: Ecosystem::Gradle, include, exclude: Vec::new() }
}

fn maven(root: &Folder) -> Declaration {
    let include = [&root.pom().modules[..], &root.pom().profile_modules].concat();
    Declaration { ecosystem: Ecosystem::Maven, include, exclude: Vec::new() }
}

/// The folders that a glob names, with links resolved. Only folders that could match are read.
fn matches(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut reached = vec![root.to_owned()];
    for part in parts(pattern) {
        reached = if part == "**" {
            let mut all = Vec::new();
            while let Some(path) = reached.pop() {
                // Build output is deep, and holds copies of manifests.
                let inside = subfolders(&path).into_iter().filter(|path| !path.join("CACHEDIR.TAG").exists());
                reached.extend(inside);
                all.push(path);
            }
            all
        } else if part == "*" {
            reached.iter().flat_map(|path| subfolders(path)).collect()
        } else if part.contains(['*', '?', '[', '{']) {
            let Ok(glob) = Glob::new(part).map(|glob| glob.compile_matcher()) else { return Vec::new() };
            let children = reached.iter().flat_map(|path| subfolders(path));
            children.filter(|path| path.file_name().is_some_and(|name| glob.is_match(name))).collect()
        } else {
            reached.iter().filter_map(|path| path.join(part).canonicalize().ok()).collect()
        };
        reached.sort();
        reached.dedup();
    }
    reached
}

fn subfolders(path: &Path) -> Vec<PathBuf> {
    let folder = Folder::read(path.into());
    let names = folder.subfolders().filter(|name| !name.starts_with('.') && *name != "node_modules");
    names.map(|name| path.join(name)).collect()
}

fn is_worktree(folder: &Folder) -> bool {
    folder.has(".git") && is_linked_worktree(&folder.path)
}
