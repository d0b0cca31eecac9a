//! The manifests and lock files that a package manager is told to change.

use super::options::{Options, lists};
use super::word::Word;

struct Manager {
    programs: &'static str,
    subcommands: &'static str,
    files: &'static [&'static str],
}

const MANAGERS: [Manager; 4] = [
    Manager {
        programs: "npm pnpm yarn bun",
        subcommands: "add install i remove rm uninstall update up upgrade version pkg",
        files: &["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"],
    },
    Manager {
        programs: "uv poetry pdm",
        subcommands: "add remove update version",
        files: &["pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock"],
    },
    Manager { programs: "cargo", subcommands: "add remove rm update", files: &["Cargo.toml", "Cargo.lock"] },
    Manager { programs: "go", subcommands: "get", files: &["go.mod", "go.sum"] },
];

/// The names of those files, in whichever package. A bare `npm install` has none, since it only follows the manifests,
/// which anyone may have edited.
pub fn files_of(program: &str, arguments: &[Word]) -> &'static [&'static str] {
    let Some(manager) = MANAGERS.iter().find(|manager| lists(manager.programs, program)) else { return &[] };
    let options = Options::parse(arguments, "-w --workspace -F --filter -C --dir --prefix --cwd --omit --directory");
    match &options.operands[..] {
        [subcommand, _, ..] if lists(manager.subcommands, &subcommand.text) => manager.files,
        _ => &[],
    }
}
