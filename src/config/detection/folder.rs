//! One look at a folder: its entries, and what its manifests say.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::FileType;
use std::path::PathBuf;

use base::home::resolve_existing;
use base::manifests::{self, GRADLE_BUILDS, GRADLE_SETTINGS, POM, PYTHON_MANIFESTS, SBT};
use base::settings_file;
use serde_json::{Map, Value};

use super::gradle::GradleSettings;
use super::pom::Pom;

/// Detection asks this listing instead of the disk, so a project costs one `readdir` and its manifests.
#[derive(Default)]
pub struct Folder {
    pub path: PathBuf,
    entries: BTreeMap<String, FileType>,
    package: OnceCell<Value>,
    cargo: OnceCell<Value>,
    pyproject: OnceCell<Value>,
    pom: OnceCell<Pom>,
    /// Why each file that was asked for could not be read.
    problems: RefCell<BTreeMap<String, String>>,
}

/// A family of manifests. A workspace declares the members of one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Node,
    Cargo,
    Go,
    Python,
    Gradle,
    Maven,
    Sbt,
}

impl Ecosystem {
    pub const ALL: [Self; 7] = [Self::Node, Self::Cargo, Self::Go, Self::Python, Self::Gradle, Self::Maven, Self::Sbt];
}

impl Folder {
    /// A folder that cannot be read looks empty.
    pub fn read(path: PathBuf) -> Self {
        let entries = path.read_dir().into_iter().flatten().flatten();
        let entries =
            entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?)));
        Self { entries: entries.collect(), ..Self::unread(path) }
    }

    pub fn unread(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub fn first_of<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|name| self.has(name))
    }

    pub fn has_name_starting(&self, start: &str) -> bool {
        self.names().any(|name| name.starts_with(start))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Links to folders are not among them.
    pub fn subfolders(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|(_, kind)| kind.is_dir()).map(|(name, _)| name.as_str())
    }

    /// The path of an entry, with a link resolved.
    pub fn resolve(&self, name: &str) -> PathBuf {
        let path = self.path.join(name);
        if self.entries.get(name).is_some_and(FileType::is_symlink) { resolve_existing(&path) } else { path }
    }

    pub fn uses(&self, ecosystem: Ecosystem) -> bool {
        match ecosystem {
            Ecosystem::Node => self.has("package.json"),
            Ecosystem::Cargo => self.has("Cargo.toml"),
            Ecosystem::Go => self.has("go.mod"),
            Ecosystem::Python => self.first_of(&PYTHON_MANIFESTS).is_some(),
            Ecosystem::Gradle => self.first_of(&GRADLE_BUILDS).or(self.first_of(&GRADLE_SETTINGS)).is_some(),
            Ecosystem::Maven => self.has(POM),
            Ecosystem::Sbt => self.has(SBT),
        }
    }

    pub fn manifests(&self) -> impl Iterator<Item = PathBuf> {
        manifests::names().filter(|name| self.has(name)).map(|name| self.path.join(name))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        debug_assert!(manifests::names().any(|known| known == name), "no reload would follow a change to {name}");
        let path = self.has(name).then(|| self.path.join(name))?;
        settings_file::read(&path).inspect_err(|error| self.note_problem(name, error)).ok()
    }

    /// The text of the first of these files that is there, else nothing.
    pub fn first_text(&self, names: &[&str]) -> String {
        self.first_of(names).and_then(|name| self.text(name)).unwrap_or_default()
    }

    pub fn package(&self) -> &Value {
        self.package.get_or_init(|| {
            self.parsed("package.json", |text| serde_json::from_str::<Map<_, _>>(text).map(Value::Object))
        })
    }

    pub fn cargo(&self) -> &Value {
        self.cargo.get_or_init(|| self.parsed("Cargo.toml", |text| toml::from_str(text)))
    }

    pub fn pyproject(&self) -> &Value {
        self.pyproject.get_or_init(|| self.parsed("pyproject.toml", |text| toml::from_str(text)))
    }

    pub fn pom(&self) -> &Pom {
        self.pom.get_or_init(|| self.parsed(POM, Pom::parse))
    }

    pub fn gradle_settings(&self) -> Option<GradleSettings> {
        Some(GradleSettings::parse(&self.text(self.first_of(&GRADLE_SETTINGS)?)?))
    }

    /// A broken manifest says nothing, and its project stays usable so that an agent can mend it.
    pub fn parsed<T: Default, E: ToString>(&self, name: &str, parse: impl Fn(&str) -> Result<T, E>) -> T {
        let parsed = self.text(name).map(|text| parse(&text).inspect_err(|error| self.note_problem(name, error)));
        parsed.and_then(Result::ok).unwrap_or_default()
    }

    fn note_problem(&self, name: &str, error: &impl ToString) {
        // Later lines quote the file.
        let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
        self.problems.borrow_mut().insert(name.into(), cause);
    }

    /// A sentence for each manifest that is broken.
    pub fn problems(&self) -> Vec<String> {
        _ = (self.package(), self.cargo(), self.pyproject(), self.pom());
        let sentence = |(name, cause)| format!("{name} cannot be read, so what it declares is missing: {cause}.");
        self.problems.borrow().iter().map(sentence).collect()
    }

    pub fn name(&self) -> String {
        let module = || {
            let text = self.text("go.mod")?;
            Some(text.lines().find_map(|line| go_words(line.trim().strip_prefix("module")?).next())?.to_owned())
        };
        let own = || self.path.file_name().map_or("root".into(), |name| name.to_string_lossy().into());
        let jvm = || self.pom().artifact.clone().or_else(|| self.gradle_settings()?.name());
        self.declared("name").or_else(module).or_else(jvm).unwrap_or_else(own)
    }

    pub fn description(&self) -> Option<String> {
        self.declared("description").or_else(|| self.pom().description.clone())
    }

    /// A key of the package, from the first manifest that gives it.
    fn declared(&self, key: &str) -> Option<String> {
        let text = |package: &Value| Some(package[key].as_str()?.trim().to_owned()).filter(|text| !text.is_empty());
        text(self.package())
            .or_else(|| text(&self.cargo()["package"]))
            .or_else(|| text(&self.pyproject()["project"]))
            .or_else(|| text(&self.pyproject()["tool"]["poetry"]))
    }
}

/// The words of a line of `go.mod` or `go.work`, less quotes, brackets and the comment.
pub fn go_words(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split("//").next().unwrap_or_default();
    code.split([' ', '\t', '(', ')', '"', '`']).filter(|word| !word.is_empty())
}
