//! What an ignored file is for, which decides how it gets into a copy.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use base::os::bytes_of;
use bstr::ByteSlice;

use super::files::entries;

const MODULES: &str = "node_modules";
/// Tools make these again by themselves.
const CACHE_NAMES: [&str; 13] = [
    "__pycache__",
    ".cache",
    ".eslintcache",
    ".gradle",
    ".mypy_cache",
    ".nox",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
    ".vite",
    ".vite-temp",
];
/// Files that only mean something to a process of the checkout's.
const PROCESS_FILE_ENDINGS: [&str; 2] = [".log", ".pid"];
/// Cargo's, CMake's and Meson's. Each judges by times or paths that hold in one checkout alone.
const BUILD_FOLDER_MARKS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];
const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A setting such as `.env`, or what a build has made.
    Generated,
    /// In a package manager's folder but in no package: state files and launchers, which get rewritten in place.
    Bookkeeping,
    /// A package's content, which package managers replace and never rewrite. Only this may be linked.
    Package,
    /// In a package that is patched or built when it is installed.
    AlteredPackage,
}

impl Role {
    /// The role of a subfolder, at this absolute path, of a folder with this role.
    pub fn of_subfolder(self, folder: &Path, patches: &Patches) -> Self {
        let name_above = |levels| folder.ancestors().nth(levels).and_then(Path::file_name).map_or(&[][..], bytes_of);
        let (name, parent) = (name_above(0), name_above(1));
        let is_in_modules =
            parent == MODULES.as_bytes() || parent.starts_with(b"@") && name_above(2) == MODULES.as_bytes();
        match self {
            _ if name == MODULES.as_bytes() => Self::Bookkeeping,
            Self::Generated if is_environment(folder) => Self::Bookkeeping,
            Self::Bookkeeping if is_in_modules && !name.starts_with(b".") && !name.starts_with(b"@") => {
                if is_altered(folder, patches) { Self::AlteredPackage } else { Self::Package }
            }
            Self::Bookkeeping if parent == b"site-packages" && !name.ends_with(b"-info") => Self::Package,
            _ => self,
        }
    }

    /// Whether an entry with this name, in a folder with this role, is one that each copy has its own of.
    pub fn has_cache_named(self, name: &OsStr) -> bool {
        let is_process_file = || PROCESS_FILE_ENDINGS.iter().any(|ending| bytes_of(name).ends_with(ending.as_bytes()));
        match self {
            Self::Package | Self::AlteredPackage => name == "__pycache__",
            Self::Bookkeeping => CACHE_NAMES.iter().any(|cache| name == *cache),
            Self::Generated => CACHE_NAMES.iter().any(|cache| name == *cache) || is_process_file(),
        }
    }
}

/// A Python virtual environment.
fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

/// Whether a package manager fills this folder.
pub fn holds_packages(folder: &Path) -> bool {
    folder.ends_with(MODULES) || is_environment(folder)
}

/// Whether a build tool keeps its state in this folder.
pub fn is_build_folder(folder: &Path) -> bool {
    BUILD_FOLDER_MARKS.iter().any(|mark| folder.join(mark).exists()) && !holds_packages(folder)
}

fn is_altered(package: &Path, patches: &Patches) -> bool {
    let has_script = |manifest: Vec<u8>| {
        manifest.contains_str("install\"")
            && serde_json::from_slice::<serde_json::Value>(&manifest)
                .is_ok_and(|manifest| INSTALL_SCRIPTS.iter().any(|script| !manifest["scripts"][script].is_null()))
    };
    // pnpm's names for a patched package, and for one whose files are links to a workspace's sources.
    ["patch_hash", "@file+"].iter().any(|mark| bytes_of(package).contains_str(mark))
        || patches.are_for(package)
        || package.join("binding.gyp").exists()
        || fs::read(package.join("package.json")).is_ok_and(has_script)
}

/// The names in a `patches` folder, such as `@scope+name+1.0.0.patch`, in which each word is set off by `+`.
pub struct Patches(Vec<Vec<u8>>);

impl Patches {
    pub const FOLDER: &str = "patches";

    pub fn in_any(tops: &[&Path]) -> Self {
        let names = tops.iter().flat_map(|top| entries(&top.join(Self::FOLDER)));
        Self(
            names.map(|(name, _)| [b"+", &bytes_of(&name).replace("@", "+").replace("__", "+")[..]].concat()).collect(),
        )
    }

    fn are_for(&self, package: &Path) -> bool {
        let word = [&b"+"[..], package.file_name().map_or(&[][..], bytes_of), b"+"].concat();
        self.0.iter().any(|patch| patch.contains_str(&word))
    }
}
