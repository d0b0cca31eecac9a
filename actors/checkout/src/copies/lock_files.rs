//! A copy's packages are the checkout's, and so are right only for the checkout's lock files.

use std::fs;
use std::path::PathBuf;

use base::notices::Notices;
use base::os::bytes_of;

use super::files::Paths;
use super::site::Site;

/// Each lock file, with the command that installs what it names.
const NODE_LOCKS: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm install"),
    ("package-lock.json", "npm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
];
const PYTHON_LOCKS: [(&str, &str); 5] = [
    ("uv.lock", "uv sync"),
    ("poetry.lock", "poetry install"),
    ("pdm.lock", "pdm sync"),
    ("Pipfile.lock", "pipenv sync"),
    ("requirements.txt", "pip install -r requirements.txt"),
];

/// Names each lock file beside one of the folders that is another in the copy than in the checkout.
pub fn tell_of_differences(site: &Site, package_folders: &Paths, notices: &Notices) {
    for folder in package_folders.iter().filter(|folder| site.top.join(folder).exists()) {
        let locks = if folder.ends_with("node_modules") { &NODE_LOCKS[..] } else { &PYTHON_LOCKS };
        let mut locks = locks.iter().map(|(name, command)| (folder.with_file_name(name), command));
        if let Some((lock, command)) = locks.find(|(lock, _)| site.top.join(lock).exists())
            && fs::read(site.original().join(&lock)).ok() != fs::read(site.top.join(&lock)).ok()
        {
            let [lock, folder] = [&lock, folder].map(|path| site.view.show(bytes_of(path)));
            notices.add(format!(
                "`{lock}` differs from the one that `{folder}` was installed for. `{command}` there installs its packages."
            ));
        }
    }
}

/// Says what to run in the checkout, if lock files are among the paths that were `merged` back from a copy.
pub fn tell_of_installs(merged: &[PathBuf], notices: &Notices) {
    for (name, command) in NODE_LOCKS.iter().chain(&PYTHON_LOCKS) {
        if merged.iter().any(|path| path.ends_with(name)) {
            notices.add(format!("`{name}` was merged back, but no packages were. Run `{command}` without `mine`."));
        }
    }
}
