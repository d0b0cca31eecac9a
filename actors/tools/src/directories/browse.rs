//! `list_directory`, `directory_tree` and `search_files`: the tree's folders, with links inside the roots followed.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Result;
use base::budget::{fit_items, json_chars, room_beside};
use base::ignore_rules::IgnoreRules;
use base::os::FileKind;
use base::work::Work;
use checkout::door::Door;
use checkout::tree::{Folder, Node, Reach, read_folder};
use runtime::Call;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::{self, Type, locate};
use crate::tree::{self, TreeActor};

const DEFAULT_DEPTH: usize = 5;
/// Parsers refuse JSON that nests much deeper.
const MAX_DEPTH: usize = 60;

/// A folder under the path that the caller reached it by.
#[derive(Clone)]
struct Opened {
    shown: PathBuf,
    real: PathBuf,
    folder: Arc<Folder>,
}

struct Browser {
    call: Call,
    door: Door,
    reach: Reach,
    /// For the folders that links lead to.
    rules: IgnoreRules,
}

impl Browser {
    /// Opens the folder that the caller named, and gives it to `walk` on a thread that may block.
    fn walk<R: Send + 'static>(
        tree: &TreeActor,
        call: Call,
        path: String,
        reach: Reach,
        walk: impl FnOnce(&Self, Opened) -> Result<R> + Send + 'static,
    ) -> Work<R> {
        let rules = tree.ignore_rules();
        Work::future(async move {
            let door = dialect::door(&call);
            let place = locate(&door, &path)?;
            let (shown, real) = (place.entry().into(), place.path().into());
            let folder = tree::folder(&call, place, reach).await?;
            let is_small = reach.depth == 1 && folder.listed().nth(200).is_none();
            let browser = Self { call, door, reach, rules };
            Work::blocking_unless(is_small, move || walk(&browser, Opened { shown, real, folder })).await
        })
    }

    /// `None` for a link that leads nowhere, or out of the roots.
    fn type_of(&self, parent: &Opened, node: &Node) -> Option<Type> {
        match node.kind {
            FileKind::Link => {
                Some(Type::of(self.door.enter_path(&parent.real.join(&node.name)).ok()?.metadata()?.is_dir()))
            }
            kind => Some(Type::of(kind == FileKind::Folder)),
        }
    }

    /// Gives `None` where `is_visited` knows the folder's real path.
    fn open(&self, parent: &Opened, node: &Node, is_visited: impl FnOnce(&Path) -> bool) -> Result<Option<Opened>> {
        let (shown, real) = (parent.shown.join(&node.name), parent.real.join(&node.name));
        if let Some(folder) = node.folder.clone() {
            return Ok((!is_visited(&real)).then_some(Opened { shown, real, folder }));
        }
        let place = self.door.enter_path(&real)?;
        if is_visited(place.path()) {
            return Ok(None);
        }
        let reach = Reach { depth: 1, ..self.reach };
        let folder = read_folder(&self.door, &place, reach, &self.rules, &self.call.cancel)?;
        Ok(Some(Opened { shown, real: place.path().into(), folder }))
    }

    fn entries<'a>(&'a self, opened: &'a Opened) -> impl Iterator<Item = (&'a Node, Type)> {
        opened.folder.listed().filter_map(|node| Some((node, self.type_of(opened, node)?)))
    }
}

fn reach(depth: usize, respect_gitignore: Option<bool>) -> Reach {
    Reach { depth, include_ignored: respect_gitignore == Some(false) }
}

#[derive(Serialize, JsonSchema)]
pub struct Item {
    name: String,
    r#type: Type,
    path: String,
}

impl Item {
    fn at(path: &Path, r#type: Type) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Self { name, r#type, path: path.to_string_lossy().into() }
    }
}

/// The entries of one directory.
#[derive(Deserialize, JsonSchema)]
pub struct ListDirectory {
    path: String,
    respect_gitignore: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    items: Vec<Item>,
    total: usize,
    error: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

impl Tool for ListDirectory {
    const NAME: &str = "list_directory";
    const EFFECT: Effect = Effect::Reads;
    type Owner = TreeActor;
    type Reply = Listing;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<Listing>> {
        Ok(Browser::walk(tree, call, self.path, reach(1, self.respect_gitignore), |browser, top| {
            let items = browser.entries(&top).map(|(node, r#type)| Item::at(&top.shown.join(&node.name), r#type));
            let mut items: Vec<_> = items.collect();
            let rest = Listing { items: Vec::new(), total: items.len(), error: None, truncated: true };
            let truncated = fit_items(&mut items, room_beside(&rest, browser.call.budget));
            if truncated {
                browser
                    .call
                    .notice("The list was cut (limits.replyChars). search_files finds the other files by name.");
            }
            Ok(Listing { items, truncated, ..rest })
        }))
    }
}

/// A directory and what it holds, as nested nodes.
#[derive(Deserialize, JsonSchema)]
pub struct DirectoryTree {
    path: String,
    /// 5; 0 gives the directory's own entries.
    max_depth: Option<usize>,
    respect_gitignore: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct TreeNode {
    #[serde(flatten)]
    item: Item,
    children: Vec<TreeNode>,
    /// Of a directory that was left closed, and of the root when the reply was cut.
    truncated: bool,
    error: Option<String>,
}

impl TreeNode {
    fn closed(path: &Path, r#type: Type) -> Self {
        Self { item: Item::at(path, r#type), children: Vec::new(), truncated: r#type == Type::Directory, error: None }
    }
}

impl Tool for DirectoryTree {
    const NAME: &str = "directory_tree";
    const EFFECT: Effect = Effect::Reads;
    type Owner = TreeActor;
    type Reply = TreeNode;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<TreeNode>> {
        let levels = self.max_depth.unwrap_or(DEFAULT_DEPTH).min(MAX_DEPTH) + 1;
        Ok(Browser::walk(tree, call, self.path, reach(levels, self.respect_gitignore), grow))
    }
}

/// Opens directories level by level while the reply has room, so that the deepest are the ones left closed.
fn grow(browser: &Browser, top: Opened) -> Result<TreeNode> {
    let mut root = TreeNode::closed(&top.shown, Type::Directory);
    let (mut room, mut was_cut) = (room_beside(&root, browser.call.budget), false);
    // Each directory with the real paths of those above it, to which a link may lead back.
    let mut waiting = VecDeque::from([(&mut root, top, Vec::new())]);
    while let Some((node, opened, mut above)) = waiting.pop_front() {
        browser.call.check_cancelled()?;
        let mut entries = Vec::new();
        for (entry, r#type) in browser.entries(&opened) {
            let child = TreeNode::closed(&opened.shown.join(&entry.name), r#type);
            // `true` may become `false`, and `null` an error.
            let size = json_chars(&child) + if r#type == Type::Directory { 20 } else { 1 };
            was_cut = size > room;
            if was_cut {
                break;
            }
            room -= size;
            node.children.push(child);
            entries.push(entry);
        }
        node.truncated = was_cut;
        if was_cut {
            break;
        }
        above.push(opened.real.clone());
        let directories = node.children.iter_mut().zip(entries).filter(|(child, _)| child.truncated);
        for (child, entry) in directories.take_while(|_| above.len() < browser.reach.depth) {
            let opening = browser.open(&opened, entry, |real| above.iter().any(|above| above == real));
            match opening.map(|inner| inner.map(|inner| (inner.folder.unreadable, inner))) {
                Ok(None) => {}
                Ok(Some((None, inner))) => waiting.push_back((child, inner, above.clone())),
                Ok(Some((Some(cause), _))) if cause != io::ErrorKind::PermissionDenied => {
                    (child.truncated, child.error) = (false, Some(cause.to_string()));
                }
                _ => (child.truncated, child.error) = (false, Some("Permission denied".into())),
            }
        }
    }
    if was_cut {
        browser
            .call
            .notice("The tree was cut (limits.replyChars). Ask for a directory marked `truncated` by its path.");
    }
    Ok(TreeNode { truncated: was_cut, ..root })
}

/// Find files, at any depth, by a part of their name in any case.
#[derive(Deserialize, JsonSchema)]
pub struct SearchFiles {
    path: String,
    pattern: String,
    respect_gitignore: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    results: Vec<FoundFile>,
    total: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

#[derive(Serialize, JsonSchema)]
struct FoundFile {
    name: String,
    path: String,
    directory: String,
}

impl Tool for SearchFiles {
    const NAME: &str = "search_files";
    const EFFECT: Effect = Effect::Reads;
    type Owner = TreeActor;
    type Reply = Found;

    fn start(self, tree: &mut TreeActor, call: Call) -> Result<Work<Found>> {
        let pattern = self.pattern.to_lowercase();
        let reach = reach(usize::MAX, self.respect_gitignore);
        Ok(Browser::walk(tree, call, self.path, reach, move |browser, top| search(browser, top, &pattern)))
    }
}

/// Each directory is searched once. Links come last, so that a file is named by its own path where it has one.
fn search(browser: &Browser, top: Opened, pattern: &str) -> Result<Found> {
    let mut visited = HashSet::from([top.real.clone()]);
    let (mut results, mut waiting, mut links) = (Vec::new(), vec![top], Vec::<(Opened, Node)>::new());
    let mut open =
        |parent: &Opened, node: &Node| browser.open(parent, node, |real| !visited.insert(real.into())).ok()?;
    while !waiting.is_empty() || !links.is_empty() {
        browser.call.check_cancelled()?;
        let Some(opened) = waiting.pop().or_else(|| links.pop().and_then(|(parent, link)| open(&parent, &link))) else {
            continue;
        };
        for (node, r#type) in browser.entries(&opened) {
            match (r#type, node.kind) {
                (Type::Directory, FileKind::Link) => links.push((opened.clone(), node.clone())),
                (Type::Directory, _) => waiting.extend(open(&opened, node)),
                (Type::File, _) if node.name.to_string_lossy().to_lowercase().contains(pattern) => {
                    let Item { name, path, .. } = Item::at(&opened.shown.join(&node.name), r#type);
                    results.push(FoundFile { name, path, directory: opened.shown.to_string_lossy().into() });
                }
                (Type::File, _) => {}
            }
        }
    }
    results.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    let rest = Found { results: Vec::new(), total: results.len(), truncated: true };
    let truncated = fit_items(&mut results, room_beside(&rest, browser.call.budget));
    if truncated {
        browser.call.notice("The results were cut (limits.replyChars). Search with a longer pattern or a deeper path.");
    }
    Ok(Found { results, truncated, ..rest })
}
