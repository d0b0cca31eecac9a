//! `fs_tree`.

use std::collections::HashSet;

use base::Result;
use base::budget::{fit_text, json_chars, room_beside};
use base::os::FileKind;
use base::work::Work;
use checkout::tree::{Folder, Node, Reach};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::start::Start;
use crate::plain;

const INDENT: &str = "  ";

/// Show a folder's structure as indented text.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tree {
    path: Option<String>,
    /// Default 3.
    depth: Option<usize>,
    include_ignored: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outline {
    tree: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

impl Tool for Tree {
    const NAME: &str = "fs_tree";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(|outline| Ok(Output::plain(outline.tree, "It is empty.")));
    type Owner = TreeActor;
    type Reply = Outline;

    fn start(self, _: &mut TreeActor, call: Call) -> Result<Work<Outline>> {
        Ok(Work::future(async move {
            let start = Start::of(&call, self.path.as_deref())?;
            let depth = self.depth.unwrap_or(3);
            let budget = room_beside(&Outline { tree: String::new(), truncated: Some(true) }, call.budget);
            let mut reach = Reach::whole(self.include_ignored.unwrap_or(false));
            // Closed folders show how many files they hold, unless that takes a walk of unknown size.
            if reach.include_ignored || !start.path(&call).starts_with(&call.project.checkout) {
                reach.depth = depth;
            }
            let (folder, _) = start.open(&call, reach).await?;
            let outline = Work::blocking_unless(folder.totals.files + folder.totals.folders < 2000, move || {
                Ok(outline(&folder, depth, budget))
            });
            let outline = outline.await?;
            if outline.truncated.is_some() {
                call.notice(
                    "To fit the reply (limits.replyChars), the deepest folders show only their file counts. \
                     Pass one as `path`, or page through a long folder with fs_list.",
                );
            }
            Ok(outline)
        }))
    }
}

/// Opens folders level by level, the shortest first, for as long as they fit.
fn outline(top: &Folder, depth: usize, budget: usize) -> Outline {
    let mut opened = HashSet::new();
    let mut used = listing_chars(top, 0);
    let mut level = vec![top];
    for indent in 1..depth {
        if used > budget || level.is_empty() {
            break;
        }
        let subfolders = level.iter().flat_map(|folder| folder.listed()).filter_map(|node| node.folder.as_deref());
        let mut costs: Vec<_> = subfolders.map(|folder| (listing_chars(folder, indent), folder)).collect();
        costs.sort_by_key(|(cost, _)| *cost);
        level = costs.iter().map(|(_, folder)| *folder).collect();
        for (cost, folder) in costs {
            used = used + cost - if folder.unreadable.is_none() { remark(folder).len() } else { 0 };
            if used > budget {
                break;
            }
            opened.insert(std::ptr::from_ref(folder));
        }
    }
    let mut tree = String::new();
    write(top, 0, &opened, &mut tree);
    let whole_lines = fit_text(&tree, budget).rfind('\n').unwrap_or(0);
    tree.truncate(whole_lines);
    Outline { tree, truncated: (used > budget).then_some(true) }
}

/// The characters of JSON that a folder's entries take while they are closed.
fn listing_chars(folder: &Folder, indent: usize) -> usize {
    // The two quotes that are counted stand for the escaped line break.
    folder.listed().map(|node| indent * INDENT.len() + json_chars(&label(node, false))).sum()
}

fn write(folder: &Folder, indent: usize, opened: &HashSet<*const Folder>, text: &mut String) {
    for node in folder.listed() {
        let open = node
            .folder
            .as_deref()
            .filter(|folder| folder.unreadable.is_none() && opened.contains(&std::ptr::from_ref(*folder)));
        text.extend(std::iter::repeat_n(INDENT, indent).chain([label(node, open.is_some()).as_str(), "\n"]));
        if let Some(folder) = open {
            write(folder, indent + 1, opened, text);
        }
    }
}

fn label(node: &Node, open: bool) -> String {
    let mut label = plain::name(&node.name.to_string_lossy()).into_owned();
    if node.kind == FileKind::Folder {
        label.push('/');
    }
    label.extend(node.folder.as_deref().filter(|_| !open).map(remark));
    label
}

/// What stands for the entries of a closed folder.
fn remark(folder: &Folder) -> String {
    match (folder.unreadable, folder.totals.files) {
        (Some(cause), _) => format!(" ({cause})"),
        (None, 0) => String::new(),
        (None, files) if folder.totals.unopened > 0 => format!(" ({files}+ files)"),
        (None, 1) => " (1 file)".into(),
        (None, files) => format!(" ({files} files)"),
    }
}
