//! What a folder's files say about its stack and its documents.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::home::resolve_existing;
use base::manifests::{DB, GITHUB, MAKEFILES, PRISMA};

use super::folder::{Ecosystem, Folder};
use super::jvm;

pub struct Technologies {
    pub stack: Vec<String>,
    pub has_config: BTreeMap<String, bool>,
}

pub fn technologies(folder: &Folder) -> Technologies {
    let depends_on =
        |name: &str| ["dependencies", "devDependencies"].iter().any(|kind| !folder.package()[kind][name].is_null());
    let holds = |parent: &str, name: &str| folder.has(parent) && folder.path.join(parent).join(name).exists();
    let docker = ["Dockerfile", "docker-compose.", "compose.yml", "compose.yaml"];
    let languages = [
        ("node", folder.has("package.json")),
        ("typescript", folder.has("tsconfig.json") || depends_on("typescript")),
        ("python", folder.uses(Ecosystem::Python)),
        ("rust", folder.has("Cargo.toml")),
        ("go", folder.has("go.mod") || folder.has("go.work")),
        ("prisma", holds(PRISMA, "schema.prisma") || depends_on("prisma") || depends_on("@prisma/client")),
        ("docker", docker.iter().any(|start| folder.has_name_starting(start))),
        ("nextjs", folder.has_name_starting("next.config.") || depends_on("next")),
        ("vite", folder.has_name_starting("vite.config.") || depends_on("vite")),
    ];
    let languages = [&languages[..], &jvm::technologies(folder)].concat();
    let others = [
        ("github-actions", holds(GITHUB, "workflows")),
        ("env", folder.has(".env")),
        ("make", folder.first_of(&MAKEFILES).is_some()),
    ];
    Technologies {
        stack: languages.iter().filter(|(_, found)| *found).map(|(name, _)| (*name).into()).collect(),
        has_config: languages.into_iter().chain(others).map(|(name, found)| (name.into(), found)).collect(),
    }
}

pub fn resources(folder: &Folder) -> BTreeMap<String, PathBuf> {
    let names: Vec<_> = folder.names().map(|name| (name.to_lowercase(), name)).collect();
    let find = |wanted: &dyn Fn(&str) -> bool| {
        names.iter().find(|(lowercase, _)| wanted(lowercase)).map(|(_, name)| folder.resolve(name))
    };
    let document = |stem: &str| {
        [".md", ".rst", ".txt", ".adoc", ""]
            .into_iter()
            .find_map(|extension| find(&|name| name.strip_prefix(stem) == Some(extension)))
    };
    let is_handoff = |name: &str| {
        name.ends_with(".md") && ["handoff", "hand-off", "onboarding"].iter().any(|word| name.contains(word))
    };
    let found = [
        ("readme", document("readme")),
        ("changelog", document("changelog")),
        ("agents", folder.first_of(&["AGENTS.md", "CLAUDE.md"]).map(|name| folder.resolve(name))),
        ("handoff", find(&is_handoff)),
        ("schema", schema(folder, PRISMA, "schema.prisma").or_else(|| schema(folder, DB, "schema."))),
        ("docs", find(&|name| name == "docs").filter(|path| path.is_dir())),
    ];
    found.into_iter().filter_map(|(name, path)| Some((name.into(), path?))).collect()
}

fn schema(folder: &Folder, parent: &str, start: &str) -> Option<PathBuf> {
    let parent = folder.has(parent).then(|| Folder::read(folder.path.join(parent)))?;
    let name = parent.names().find(|name| name.starts_with(start))?;
    Some(resolve_existing(&parent.path.join(name)))
}
