//! The one door to the disk: it turns a caller's path into a confined [`Place`].

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base::error::clip;
use base::repository::{HeadReader, Heads};
use base::secrets::{self, Hidden, Known, Secrets};
use base::settings::{Project, Workspace};
use base::spelling::{self, lies_in};
use base::trust::Power;
use base::{Error, Result};
use runtime::Call;

use super::hard_links;
use super::place::Place;

const MAX_PATH_BYTES: usize = 4096;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What one project's calls may reach. Cheap to make and to clone.
#[derive(Clone)]
pub struct Door {
    pub(super) workspace: Arc<Workspace>,
    pub(super) project: Arc<Project>,
    pub(super) for_directories: bool,
    secrets: Arc<Known>,
    pub(super) heads: Arc<Heads>,
}

impl Door {
    /// The door of another project than the call's.
    pub fn of_project(call: &Call, project: Arc<Project>) -> Self {
        Self {
            workspace: call.workspace.clone(),
            project,
            for_directories: false,
            secrets: call.server.vault().known(),
            heads: call.server.vault().heads().clone(),
        }
    }

    pub fn of(call: &Call) -> Self {
        Self::of_project(call, call.project.clone())
    }

    /// The door of the `directories` toolset, which has roots of its own and shows absolute paths.
    pub fn of_directories(call: &Call) -> Self {
        Self { for_directories: true, ..Self::of(call) }
    }

    pub fn roots(&self) -> &[PathBuf] {
        if self.for_directories { &self.project.files.directories } else { &self.project.files.allowed_paths }
    }

    /// Confines a path as a caller spells it: relative to the project, absolute, `~/…` or `file://…`.
    /// It need not exist.
    pub fn enter(&self, given: &str) -> Result<Place> {
        self.confine(&spelled(given)?, &clip(given, 300))
    }

    /// Confines a literal path, absolute or relative to the project.
    pub fn enter_path(&self, path: &Path) -> Result<Place> {
        self.confine(path, &self.show(&self.project.root.join(path)))
    }

    fn confine(&self, path: &Path, given: &str) -> Result<Place> {
        let bytes = path.as_os_str().as_bytes();
        if bytes.contains(&0) {
            return Err(Error::invalid(format!("The path {given:?} holds a null byte")));
        }
        if bytes.len() > MAX_PATH_BYTES {
            return Err(Error::invalid(format!("The path `{given}` is longer than {MAX_PATH_BYTES} bytes")));
        }
        let root = &self.project.root;
        let mut walk = Walk { at: root.clone(), metadata: None, links: 0, twins: Vec::new() };
        let entry = walk.follow(path.strip_prefix(root).unwrap_or(path), true);
        if let [first, second, ..] = &walk.twins[..]
            && self.admits(first)
        {
            let [first, second] =
                [first, second].map(|twin| url::Url::from_file_path(twin).map(String::from).unwrap_or_default());
            return Err(Error::invalid(format!("`{given}` stands for several names that are not UTF-8"))
                .hint(format!("Name one by its URL, such as {first} or {second}")));
        }
        // A link outside that leads in, such as a linked root, stands for its target.
        let entry = entry.filter(|entry| self.admits(entry)).unwrap_or_else(|| walk.at.clone());
        let real = Some(walk.at).filter(|real| walk.links <= MAX_LINKS && self.admits(real));
        let metadata = real.as_ref().and_then(|real| walk.metadata.or_else(|| real.symlink_metadata().ok()));
        match real {
            Some(real) => Ok(Place { door: self.clone(), entry, real, metadata }),
            None if walk.links > MAX_LINKS && self.admits(&entry) => {
                Err(Error::invalid(format!("`{given}` leads into a loop of symbolic links")))
            }
            None => Err(self.outside(given)),
        }
    }

    /// Like [`Door::enter`], but a link at the end of the path is the place itself, wherever it leads.
    pub fn enter_unfollowed(&self, given: &str) -> Result<Place> {
        let path = spelled(given)?;
        let link = path.parent().zip(path.file_name()).and_then(|(parent, name)| {
            let mut link = self.enter_path(parent).ok()?.real.join(name);
            if let [only] = &shown_as(&link)[..] {
                link.clone_from(only);
            }
            let metadata = link.symlink_metadata().ok().filter(|metadata| metadata.is_symlink())?;
            spelling::correct_last(&mut link);
            Some(Place { door: self.clone(), entry: link.clone(), real: link, metadata: Some(metadata) })
        });
        link.filter(|link| self.admits(&link.real)).map_or_else(|| self.enter(given), Ok)
    }

    fn outside(&self, given: &str) -> Error {
        let roots: Vec<_> = self.roots().iter().map(|root| root.to_string_lossy()).collect();
        let key = if self.for_directories { "ALLOWED_DIRECTORIES" } else { "tools.fs.allowedPaths" };
        let refusal = Error::denied(format!(
            "Access denied: `{given}` is outside the allowed paths ({key}: {}; BETTER_MCP_HOME and memory's \
             folders are never among them)",
            roots.join(", ")
        ));
        self.workspace.explain(refusal, |power| matches!(power, Power::Path(_)))
    }

    /// Whether an absolute path with no links or `..` in it may be listed and described. No system call.
    pub fn admits(&self, path: &Path) -> bool {
        self.roots().iter().any(|root| path.starts_with(root))
            && !self.workspace.private_folders().iter().any(|folder| lies_in(path, folder))
    }

    /// Whether this is the folder of the workspace or of the calling project, which no tool makes anew.
    pub(super) fn is_root(&self, path: &Path) -> bool {
        path == self.project.root || path == self.workspace.root
    }

    /// Whether the content of the file at this absolute path must stay hidden.
    pub fn is_secret(&self, path: &Path) -> bool {
        self.secret_test()(path)
    }

    /// [`Self::is_secret`] for many files at one moment.
    pub fn secret_test(&self) -> impl FnMut(&Path) -> bool {
        let mut commits = self.heads.reader();
        move |path| self.is_secret_given(path, &mut commits) || self.is_linked_to_secret(path)
    }

    /// Only a name that matches the rules costs a look at HEAD.
    pub(super) fn is_secret_by_name(&self, path: &Path) -> bool {
        self.is_secret_given(path, &mut self.heads.reader())
    }

    fn is_secret_given(&self, path: &Path, commits: &mut HeadReader) -> bool {
        secrets::files::holds_login(&self.project, path)
            || (self.is_named_secret(path)
                && commits.id_of(path).is_none()
                && !secrets::files::only_looks_like_key(&self.workspace, &self.project, path))
    }

    /// By `tools.fs.secrets`, which may name the file or a link to it. No system call.
    fn is_named_secret(&self, path: &Path) -> bool {
        secrets::files::is_named(&self.workspace, &self.project, path) || self.secrets.linked.contains(path)
    }

    /// The files that a link with a secret name leads to.
    pub fn link_targets(&self) -> impl Iterator<Item = &Path> {
        self.secrets.linked.iter().map(PathBuf::as_path)
    }

    /// The values to mask in this content of a file that has a secret name, but may be shown since HEAD has it.
    /// Any other file has none, and its `content` is not asked for.
    pub fn new_secrets_in<C: AsRef<[u8]>>(&self, path: &Path, content: impl FnOnce() -> Option<C>) -> Secrets {
        let content = self.is_named_secret(path).then(content).flatten();
        content
            .map(|content| secrets::new_in(path, content.as_ref(), true, &self.secrets.everywhere, &self.heads))
            .unwrap_or_default()
    }

    /// [`Self::new_secrets_in`] for the file as it is now.
    pub fn new_secrets_at(&self, path: &Path) -> Secrets {
        self.new_secrets_in(path, || self.revisit(path.into()).bytes().ok())
    }

    /// Whether committing the file, of whatever name, would add a secret value to it. It blocks.
    pub fn would_commit_secret(&self, path: &Path) -> bool {
        let (is_named, known) = (self.is_named_secret(path), &self.secrets.everywhere);
        let content = (is_named || !known.is_empty()).then(|| self.revisit(path.into()).bytes().ok()).flatten();
        content.is_some_and(|content| !secrets::new_in(path, &content, is_named, known, &self.heads).is_empty())
    }

    /// The content of a file as replies show it.
    pub(super) fn hidden<'a>(&self, path: &Path, content: &'a [u8]) -> Hidden<'a> {
        Hidden::new(content, &self.new_secrets_in(path, || Some(content)), &self.secrets.everywhere)
    }

    /// Whether a hard link to the file is secret. It may block.
    pub(super) fn is_linked_to_secret(&self, path: &Path) -> bool {
        hard_links::secret_names(self, path).iter().any(|name| self.is_secret_by_name(name))
    }

    /// Whether a hard link to the file would be secret if it were not committed. It may block.
    pub fn is_linked_to_secret_name(&self, path: &Path) -> bool {
        !hard_links::secret_names(self, path).is_empty()
    }

    /// Whether the file would be secret if it were not committed. No system call.
    pub fn has_secret_name(&self, path: &Path) -> bool {
        secrets::files::may_hold_login(&self.project, path)
            || secrets::files::is_named(&self.workspace, &self.project, path)
    }

    /// An absolute path as results give it, such as `../web/a.ts`; [`Door::enter`] takes it back.
    pub fn show(&self, path: &Path) -> String {
        if self.for_directories {
            return path.to_string_lossy().into_owned();
        }
        let mut bases = self.project.root.ancestors().enumerate();
        let Some((ups, rest)) = bases.find_map(|(ups, base)| Some((ups, path.strip_prefix(base).ok()?))) else {
            return path.to_string_lossy().into_owned();
        };
        let shown = "../".repeat(ups) + &rest.to_string_lossy();
        match shown.as_str() {
            "" => ".".into(),
            _ if shown == "~" || shown.starts_with("~/") => format!("./{shown}"),
            _ => shown.strip_suffix('/').map(String::from).unwrap_or(shown),
        }
    }
}

fn spelled(given: &str) -> Result<PathBuf> {
    if let Some(url) = given.strip_prefix("file://") {
        let path = url.strip_prefix("localhost").unwrap_or(url);
        if !path.starts_with('/') {
            return Err(Error::invalid(format!("`{}` names a host", clip(given, 300)))
                .hint("A local file's URL has three slashes: file:///folder/file."));
        }
        return Ok(OsString::from_vec(percent_encoding::percent_decode_str(path).collect()).into());
    }
    match given.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => dirs::home_dir()
            .map(|home| home.join(rest.trim_start_matches('/')))
            .ok_or_else(|| Error::invalid("There is no home folder for `~`").hint("Give the full path.")),
        None => Ok(given.into()),
    }
}

/// The entries that results show with this path's last name, where that has U+FFFD for bytes that are not UTF-8.
fn shown_as(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(OsStr::to_str).filter(|name| name.contains(char::REPLACEMENT_CHARACTER));
    let Some((name, folder)) = name.zip(path.parent()).filter(|_| path.symlink_metadata().is_err()) else {
        return Vec::new();
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut found: Vec<_> =
        entries.filter(|entry| entry.file_name().to_string_lossy() == name).map(|entry| entry.path()).collect();
    found.sort();
    found
}

/// Resolves a path as the kernel would, but goes on past what is missing, and never fails:
/// an error would tell what lies outside the roots.
struct Walk {
    at: PathBuf,
    /// Of `at`, where the last step looked it up.
    metadata: Option<std::fs::Metadata>,
    links: usize,
    /// The entries that one name of the path could stand for, if it is not clear which.
    twins: Vec<PathBuf>,
}

impl Walk {
    /// Returns where the path's last name is, before a link there is followed.
    fn follow(&mut self, path: &Path, is_given: bool) -> Option<PathBuf> {
        let mut last_link = None;
        for component in path.components() {
            (last_link, self.metadata) = (None, None);
            match component {
                Component::RootDir => self.at = "/".into(),
                Component::ParentDir => _ = self.at.pop(),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name) => {
                    self.at.push(name);
                    // A link's target is exact, while the caller's names are as results show them.
                    match if is_given { shown_as(&self.at) } else { Vec::new() } {
                        mut found if found.len() == 1 => self.at = found.remove(0),
                        found => self.twins.extend(found),
                    }
                    self.metadata = self.at.symlink_metadata().ok();
                    if self.metadata.is_some() {
                        spelling::correct_last(&mut self.at);
                    }
                    if self.metadata.take_if(|metadata| metadata.is_symlink()).is_some() {
                        self.links += 1;
                        last_link = Some(self.at.clone());
                        if let Some(target) = self.at.read_link().ok().filter(|_| self.links <= MAX_LINKS) {
                            self.at.pop();
                            self.follow(&target, false);
                        }
                    }
                }
            }
        }
        last_link
    }
}
