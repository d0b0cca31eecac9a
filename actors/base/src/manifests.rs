//! The names of the files that a project's settings come from. Detection reads these, and reloading follows them.

use std::path::{Path, PathBuf};

use crate::repository::has_repository;

pub const CONFIG: &str = "better-mcp.json";
/// A folder's files of variables, each overriding those before it, as Next.js loads them for development.
pub const ENV_FILES: [&str; 4] = [".env", ".env.development", ".env.local", ".env.development.local"];
pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
pub const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];
pub const PYTHON_MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt"];
pub const GRADLE_BUILDS: [&str; 2] = ["build.gradle.kts", "build.gradle"];
pub const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle.kts", "settings.gradle"];
pub const POM: &str = "pom.xml";
pub const SBT: &str = "build.sbt";
const OTHERS: [&str; 7] = [CONFIG, ".venv", "package.json", "tsconfig.json", "Cargo.toml", "go.mod", "go.work"];

/// The subfolders that detection looks into.
pub const PRISMA: &str = "prisma";
pub const DB: &str = "db";
pub const GITHUB: &str = ".github";

/// Files that name a package manager, each with that manager.
pub type Locks = [(&'static str, &'static str)];
pub const NODE_LOCKS: &Locks = &[
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("pnpm-workspace.yaml", "pnpm"),
];
pub const PYTHON_LOCKS: &Locks = &[("uv.lock", "uv"), ("poetry.lock", "poetry")];

pub fn names() -> impl Iterator<Item = &'static str> {
    const GROUPS: &[&[&str]] = &[
        &OTHERS,
        &ENV_FILES,
        &MAKEFILES,
        &JUSTFILES,
        &PYTHON_MANIFESTS,
        &GRADLE_BUILDS,
        &GRADLE_SETTINGS,
        &[POM, SBT],
    ];
    GROUPS.iter().copied().flatten().copied().chain(lock_names())
}

fn lock_names() -> impl Iterator<Item = &'static str> {
    NODE_LOCKS.iter().chain(PYTHON_LOCKS).map(|(name, _)| *name)
}

/// The folders above in which to look for a lock file, the nearest first. They end at the top of a repository.
pub fn folders_above(folder: &Path) -> impl Iterator<Item = &Path> {
    folder.ancestors().take_while(|folder| !has_repository(folder)).filter_map(Path::parent)
}

/// Everywhere that such a file is, or could come to be, for the project in `folder`.
pub fn paths(folder: &Path, workspace_root: &Path) -> impl Iterator<Item = PathBuf> {
    let locks_above = folders_above(folder).flat_map(|folder| lock_names().map(|name| folder.join(name)));
    let shared_variables = (folder != workspace_root).then(|| ENV_FILES.map(|name| workspace_root.join(name)));
    names().map(|name| folder.join(name)).chain(locks_above).chain(shared_variables.into_iter().flatten())
}

/// The folders whose names tell the stack and the documents of the project in `folder`.
pub fn listed_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    ["", PRISMA, DB, GITHUB].into_iter().map(|name| folder.join(name))
}
