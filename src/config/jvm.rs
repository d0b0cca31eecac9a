//! Gradle, Maven and sbt builds: their modules, languages and commands.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use base::home::resolve_existing;
use base::manifests::{GRADLE_BUILDS, GRADLE_SETTINGS, POM};
use base::os::FileFacts;
use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions};

use super::commands::quote;
use super::folder::{Ecosystem, Folder};
use super::managers::Above;

// What is looked for in Gradle's settings, each time that they are read.
static STRING_OR_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"("[^"\n]*"|'[^'\n]*')|//[^\n]*|(?s:/\*.*?\*/)"#));
static ROOT_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"rootProject\.name\s*=\s*["']([^"'$\n]+)["']"#));
static INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\binclude(?:Build)?[\s(]+((?:["'][^"'\n]*["'][\s,]*)+)"#));
static MOVED_PROJECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.projectDir\s*=[^"'\n]*["'](?:\$\{?\w+\}?/)?([^"'\n]+)"#));
static COMPUTED_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\binclude(?:\s*\(\s*|[ \t]+)(?:[\w*]|"[^"\n]*\$|["'][^"'\n]*["']\s*\+)"#));

#[derive(Default)]
pub struct Pom {
    pub artifact: Option<String>,
    pub description: Option<String>,
    /// Their folders, from the pom's own.
    pub modules: Vec<String>,
    /// Those that are built only under a profile.
    pub profile_modules: Vec<String>,
}

impl Pom {
    pub fn parse(text: &str) -> Result<Self, roxmltree::Error> {
        let options = || ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let escaped;
        let document = match Document::parse_with_options(text.trim_start(), options()) {
            // Maven knows HTML's entities, such as the `&oslash;` in an author's name. Here they stay as written.
            Err(roxmltree::Error::UnknownEntityReference(..)) => {
                escaped = text.trim_start().replace('&', "&amp;");
                Document::parse_with_options(&escaped, options())?
            }
            parsed => parsed?,
        };
        let project = document.root_element();
        let own = |name| children(project, &[name]).first().map(words).filter(|text| !text.is_empty());
        let profiles = children(project, &["profiles"]).into_iter().flat_map(|list| list.children());
        Ok(Self {
            artifact: own("artifactId"),
            description: own("description"),
            modules: modules(project),
            profile_modules: profiles.flat_map(modules).collect(),
        })
    }
}

fn children<'a, 'text>(parent: Node<'a, 'text>, names: &[&str]) -> Vec<Node<'a, 'text>> {
    parent.children().filter(|node| names.iter().any(|name| node.has_tag_name(*name))).collect()
}

/// An element's text, less comments and surplus spaces.
fn words(element: &Node) -> String {
    let texts = element.children().filter(Node::is_text).filter_map(|node| node.text());
    texts.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// What a project or a profile lists. Maven 4 calls them subprojects.
fn modules(parent: Node) -> Vec<String> {
    let listed = children(parent, &["modules", "subprojects"]).into_iter().flat_map(|list| list.children());
    listed.filter(Node::is_element).map(|module| words(&module).trim_end_matches("/pom.xml").into()).collect()
}

/// A settings script, in Groovy or Kotlin, less its comments.
fn gradle_settings(folder: &Folder) -> Option<String> {
    let text = folder.text(folder.first_of(&GRADLE_SETTINGS)?)?;
    Some(STRING_OR_COMMENT.replace_all(&text, "$1").into_owned())
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn gradle_name(folder: &Folder) -> Option<String> {
    let settings = gradle_settings(folder)?;
    Some(ROOT_NAME.captures(&settings)?[1].into())
}

/// The folders of the modules and builds that the settings name outright.
pub fn gradle_modules(folder: &Folder) -> Vec<String> {
    let Some(settings) = gradle_settings(folder) else { return Vec::new() };
    let lists = INCLUDE.captures_iter(&settings).map(|found| found.extract::<1>().1[0]);
    let names = lists.flat_map(|list| list.split(['"', '\'']).skip(1).step_by(2));
    let moved = MOVED_PROJECT.captures_iter(&settings).map(|found| found[1].to_owned());
    names.map(|name| name.replace(':', "/")).chain(moved).collect()
}

/// Whether the settings also work out modules by code, as in `include(":libs:$name")`, so that no reading knows all.
pub fn computes_gradle_modules(folder: &Folder) -> bool {
    gradle_settings(folder).is_some_and(|settings| COMPUTED_INCLUDE.is_match(&settings))
}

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
pub fn commands(folder: &Folder, above: &mut Above) -> Vec<(&'static str, &'static str, String)> {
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
fn wrapper(folder: &Folder, name: &str, above: &mut Above) -> Option<String> {
    let script = above.nearest(&folder.path, name)?;
    let runs = script.metadata().is_ok_and(|metadata| metadata.is_executable());
    Some(format!("{}{}{name}", if runs { "" } else { "sh " }, way_up(&folder.path, script.parent()?)))
}

/// The options that build a module from its top pom, without which Maven does not find the modules that it needs.
fn within_reactor(module: &Path, above: &mut Above) -> Option<String> {
    let mut top = PathBuf::from(module);
    for outer in above.holding(module, POM) {
        if outer.pom().modules.iter().any(|listed| resolve_existing(&outer.path.join(listed)) == top) {
            top.clone_from(&outer.path);
        }
    }
    let inside = module.strip_prefix(&top).ok()?.to_str().filter(|inside| !inside.is_empty())?;
    // Without the property, `-Dtest=NAME` fails in the first of those modules, which has no such test.
    Some(format!(" -f {}{POM} -pl {} -am -Dsurefire.failIfNoSpecifiedTests=false", way_up(module, &top), quote(inside)))
}

/// `./`, or a `../` for each step from `folder` to one above it.
fn way_up(folder: &Path, outer: &Path) -> String {
    match folder.components().count() - outer.components().count() {
        0 => "./".into(),
        steps => "../".repeat(steps),
    }
}
