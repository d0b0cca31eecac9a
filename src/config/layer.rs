//! One level of a config, checked and with its paths made absolute: the top, or an entry of `projects`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::home::resolve_existing;
use base::repository::Linked;
use base::settings::MemoryUrl;
use base::variables::Variables;
use base::{Error, Result};
use ignore::gitignore::GitignoreBuilder;
use sql::{DatabaseUrl, URL_FORMS};

use super::file::ConfigFile;
use super::format::{Db, Fs, Git, Memory, Plugins, Shell, Tools};
use super::grants::Grants;

/// The variables of this process.
pub type Environment = [(OsString, OsString)];

/// A part of a config file, with the variables that hold there.
pub struct Section<'a> {
    pub file: &'a ConfigFile,
    /// Empty for the top level.
    pub prefix: &'a [&'a str],
    pub variables: Variables<'a>,
    pub grants: &'a Grants,
}

impl Section<'_> {
    pub fn error(&self, key: &[&str], problem: Error) -> Error {
        self.file.error(&[self.prefix, key].concat(), problem)
    }

    pub fn require(&self, holds: bool, key: &[&str], problem: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(key, Error::invalid(problem))) }
    }

    /// The text with its variables filled, which must leave something.
    pub fn expand(&self, key: &[&str], text: &str) -> Result<String> {
        let text = self.variables.expand(text).map_err(|problem| self.error(key, problem))?;
        self.require(!text.trim().is_empty(), key, "it is empty")?;
        Ok(text.trim().into())
    }

    /// In a linked worktree it means what it would in the main checkout, with the worktree in the place of that.
    pub fn path(&self, key: &[&str], text: &str) -> Result<PathBuf> {
        let (folder, text) = (self.file.folder(), self.expand(key, text)?);
        Ok(match &self.grants.linked {
            Some(linked) => resolve_existing(&linked.in_worktree(&absolute(&linked.in_main(folder), &text))),
            None => absolute(folder, &text),
        })
    }
}

/// `text` from `base`, with `~` and links resolved.
pub fn absolute(base: &Path, text: &str) -> PathBuf {
    let in_home = Path::new(text).strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    resolve_existing(&in_home.unwrap_or_else(|| base.join(text)))
}

/// The `tools` of one level, or of several laid over each other.
#[derive(Clone, Default)]
pub struct Layer {
    pub tools: Tools,
    pub allowed_paths: Option<Vec<PathBuf>>,
    pub plugin_dir: Option<PathBuf>,
    /// The last file that set up plugins. Its repository must be trusted to run them.
    pub plugins_from: Option<PathBuf>,
    /// The folder of the file that gave `db.url`.
    pub db_base: Option<PathBuf>,
    pub db_is_named: bool,
    pub memory_url: Option<MemoryUrl>,
}

impl Layer {
    /// `tools` laid over `inherited`, key by key. `root` is the folder of the level's project.
    pub fn new(section: &Section, tools: Option<&Tools>, root: &Path, inherited: &Self) -> Result<Self> {
        let Some(tools) = tools else { return Ok(inherited.clone()) };
        validate(section, tools)?;
        let mut layer = Self { tools: overlay(tools.clone(), inherited.tools.clone()), ..inherited.clone() };
        if let Some(paths) = tools.fs.as_ref().and_then(|fs| fs.allowed_paths.as_ref()) {
            let paths = paths.iter().map(|path| section.path(&["tools", "fs", "allowedPaths"], path));
            let paths = paths.collect::<Result<Vec<_>>>()?.into_iter();
            let paths = paths.flat_map(|path| with_worktree(path, section.grants.linked.as_ref()));
            layer.allowed_paths =
                Some(paths.filter_map(|path| section.grants.reachable_part(&section.file.path, path)).collect());
        }
        if tools.plugins.is_some() {
            layer.plugins_from = Some(section.file.path.clone());
        }
        if let Some(plugins) = &tools.plugins
            && (plugins.dir.is_some() || layer.plugin_dir.is_none())
        {
            let dir = section.expand(&["tools", "plugins", "dir"], plugins.dir.as_deref().unwrap_or("plugins"))?;
            layer.plugin_dir = Some(absolute(root, &dir));
        }
        if tools.db.as_ref().is_some_and(|db| db.url.is_some()) {
            layer.db_base = Some(section.file.folder().into());
            layer.db_is_named = section.grants.is_named(&section.file.path);
        }
        layer.memory_url = memory_url(section.file, tools, section.grants).or(layer.memory_url);
        // Above a list of projects the URL may be missing, since each project can give its own.
        let is_template = section.prefix.is_empty() && section.file.config.projects.is_some();
        let lacks_url = tools.db.as_ref().is_some_and(|db| db.enabled != Some(false)) && layer.db_base.is_none();
        section.require(
            is_template || !lacks_url,
            &["tools", "db", "url"],
            "it is required, such as ${DATABASE_URL}",
        )?;
        Ok(layer)
    }
}

/// What `tools`, which are part of `file`, say.
pub fn memory_url(file: &ConfigFile, tools: &Tools, grants: &Grants) -> Option<MemoryUrl> {
    let text = tools.memory.as_ref()?.url.as_ref()?.trim().into();
    let base = file.folder().to_owned();
    Some(MemoryUrl { text, env_folders: vec![base.clone()], base, is_named: grants.is_named(&file.path) })
}

/// A folder around the main checkout stands for the worktree too, wherever that is.
pub fn with_worktree(folder: PathBuf, linked: Option<&Linked>) -> impl Iterator<Item = PathBuf> + use<> {
    let is_left_out = |linked: &&Linked| linked.main.starts_with(&folder) && !linked.top.starts_with(&folder);
    let top = linked.filter(is_left_out).map(|linked| linked.top.clone());
    [folder].into_iter().chain(top)
}

pub fn resources(
    section: &Section,
    named: Option<&BTreeMap<String, String>>,
) -> Result<Option<BTreeMap<String, PathBuf>>> {
    let resolve = |(name, path): (&String, &String)| Ok((name.clone(), section.path(&["resources", name], path)?));
    named.map(|named| named.iter().map(resolve).collect()).transpose()
}

pub fn is_database_url(url: &str) -> bool {
    DatabaseUrl::recognise(url).is_some()
}

fn validate(section: &Section, tools: &Tools) -> Result<()> {
    for pattern in tools.fs.iter().flat_map(|fs| &fs.secrets).flatten() {
        if let Err(problem) = GitignoreBuilder::new("").add_line(None, pattern) {
            return Err(section.error(&["tools", "fs", "secrets"], Error::invalid(problem.to_string())));
        }
    }
    if let Some(url) = tools.db.as_ref().and_then(|db| db.url.as_ref()) {
        let problem = &format!("expected {URL_FORMS}");
        section.require(url.contains("${") || is_database_url(url), &["tools", "db", "url"], problem)?;
    }
    if let Some(url) = tools.memory.as_ref().and_then(|memory| memory.url.as_ref()) {
        let is_valid = url.contains("${") || matches!(DatabaseUrl::recognise(url), Some(DatabaseUrl::Postgres(..)));
        let problem = "expected a PostgreSQL URL, such as postgres://user@host/name";
        section.require(is_valid, &["tools", "memory", "url"], problem)?;
    }
    for (name, command) in tools.shell.iter().flat_map(|shell| &shell.commands).flatten() {
        let key = ["tools", "shell", "commands", name];
        section.require((1..=100).contains(&name.chars().count()), &key, "a name has 1 to 100 characters")?;
        section.require(!command.0.run.trim().is_empty(), &key, "the command line is empty")?;
    }
    Ok(())
}

fn overlay(own: Tools, base: Tools) -> Tools {
    fn either<T>(own: Option<T>, base: Option<T>, both: impl FnOnce(T, T) -> T) -> Option<T> {
        match (own, base) {
            (Some(own), Some(base)) => Some(both(own, base)),
            (own, base) => own.or(base),
        }
    }
    macro_rules! by_key {
        ($toolset:ident: $type:ident { $($key:ident),* }) => {
            either(own.$toolset, base.$toolset, |own, base| $type { $($key: own.$key.or(base.$key)),* })
        };
    }
    Tools {
        fs: by_key!(fs: Fs { enabled, allowed_paths, max_file_size, secrets }),
        db: by_key!(db: Db { enabled, url, read_only, schemas, max_rows, timeout, pool_size }),
        git: by_key!(git: Git { enabled, max_commits }),
        memory: by_key!(memory: Memory { enabled, project, url }),
        plugins: by_key!(plugins: Plugins { enabled, dir, allowlist, timeout }),
        shell: either(own.shell, base.shell, |own, base| Shell {
            enabled: own.enabled.or(base.enabled),
            commands: either(own.commands, base.commands, |own, base| base.into_iter().chain(own).collect()),
            allow_raw: own.allow_raw.or(base.allow_raw),
            wait: own.wait.or(base.wait),
            max_concurrent: base.max_concurrent,
        }),
    }
}
