//! Gradle, Maven and sbt builds: their languages and commands.

use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::manifests::{GRADLE_BUILDS, POM};
use base::os::FileFacts;

use super::folder::{Ecosystem, Folder};
use super::managers::FoldersAbove;

pub fn technologies(folder: &Folder) -> [(&'static str, bool); 6] {
    let [gradle, maven, sbt] = [Ecosystem::Gradle, Ecosystem::Maven, Ecosystem::Sbt].map(|build| folder.uses(build));
    let has_sources = |language| (gradle || maven || sbt) && folder.path.join("src/main").join(language).is_dir();
    let build = folder.first_text(&GRADLE_BUILDS) + &folder.first_text(&[POM]);
    let kotlin = has_sources("kotlin")
        || ["kotlin(", "jetbrains.kotlin", "plugins.kotlin"].iter().any(|sign| build.contains(sign));
    let scala = sbt || has_sources("scala");
    let java = has_sources("java") || (gradle || maven) && !kotlin && !scala;
    [("java", java), ("kotlin", kotlin), ("scala", scala), ("gradle", gradle), ("maven", maven), ("sbt", sbt)]
}

/// Each command's tool, name and line.
pub fn commands(folder: &Folder, above: &mut FoldersAbove) -> Vec<(&'static str, &'static str, String)> {
    let mut commands = Vec::new();
    let mut add = |tool, program: String, tasks: &[(&'static str, &str)]| {
        commands.extend(tasks.iter().map(|(name, task)| (tool, *name, format!("{program} {task}"))));
    };
    if folder.uses(Ecosystem::Gradle) {
        let gradle = wrapper(folder, "gradlew", above).unwrap_or("gradle".into());
        add("gradle", gradle, &[("build", "build"), ("test", "test"), ("check", "check")]);
    }
    if folder.uses(Ecosystem::Maven) {
        let maven = wrapper(folder, "mvnw", above).unwrap_or("mvn".into());
        let maven = format!("{maven} -B{}", within_reactor(&folder.path, above).unwrap_or_default());
        add("maven", maven, &[("build", "package"), ("test", "test"), ("check", "verify")]);
    }
    if folder.uses(Ecosystem::Sbt) {
        add("sbt", "sbt -batch".into(), &[("build", "compile"), ("test", "test")]);
    }
    commands
}

/// How to run the nearest wrapper script, which a checkout made on Windows leaves without the right to run.
fn wrapper(folder: &Folder, name: &str, above: &mut FoldersAbove) -> Option<String> {
    let script = above.nearest(&folder.path, name)?;
    let runs = script.metadata().is_ok_and(|metadata| metadata.is_executable());
    Some(format!("{}{}{name}", if runs { "" } else { "sh " }, way_up(&folder.path, script.parent()?)))
}

/// The options that build a module from its top pom, without which Maven does not find the modules that it needs.
fn within_reactor(module: &Path, above: &mut FoldersAbove) -> Option<String> {
    let mut top = PathBuf::from(module);
    for outer in above.holding(module, POM) {
        if outer.pom().modules.iter().any(|listed| resolve_existing(&outer.path.join(listed)) == top) {
            top.clone_from(&outer.path);
        }
    }
    let inside = module.strip_prefix(&top).ok()?.to_str().filter(|inside| !inside.is_empty())?;
    let inside = shlex::try_quote(inside).ok()?;
    // Without the property, `-Dtest=NAME` fails in the first of those modules, which has no such test.
    Some(format!(" -f {}{POM} -pl {inside} -am -Dsurefire.failIfNoSpecifiedTests=false", way_up(module, &top)))
}

/// `./`, or a `../` for each step from `folder` to one above it.
fn way_up(folder: &Path, outer: &Path) -> String {
    match folder.components().count() - outer.components().count() {
        0 => "./".into(),
        steps => "../".repeat(steps),
    }
}
