//! `fs_list`.

use base::Result;
use base::os::FileKind;
use base::work::Work;
use checkout::naming::notice_names;
use checkout::tree::{Node, Reach};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::actor::TreeActor;
use super::paging;
use super::start::Start;
use crate::plain;

const MOST_ENTRIES: usize = 10_000;

/// List a folder.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct List {
    path: Option<String>,
    offset: Option<usize>,
    include_ignored: Option<bool>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct FolderEntry {
    name: String,
    r#type: EntryType,
    size: u64,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EntryType {
    File,
    Dir,
    Symlink,
}

impl Tool for List {
    const NAME: &str = "fs_list";
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> =
        Some(|entries| Ok(Output::plain(plain::lines(entries.iter().map(marked)), "It is empty.")));
    type Owner = TreeActor;
    type Reply = Vec<FolderEntry>;

    fn start(self, _: &mut TreeActor, call: Call) -> Result<Work<Vec<FolderEntry>>> {
        Ok(Work::future(async move {
            let start = Start::of(&call, self.path.as_deref())?;
            let reach = Reach { depth: 1, include_ignored: self.include_ignored.unwrap_or(false) };
            let (folder, _) = start.open(&call, reach).await?;
            let offset = self.offset.unwrap_or(0);
            let mut entries: Vec<_> = folder.listed().skip(offset).take(MOST_ENTRIES + 1).map(entry).collect();
            if let Some(next) = paging::cut(&mut entries, offset, MOST_ENTRIES, call.budget).next_offset {
                let total = folder.listed().count();
                call.notice(format!(
                    "The list is truncated after {next} of {total} entries. Pass offset {next} for more."
                ));
            }
            let names = folder.ignored().map(|node| node.name.to_string_lossy().into_owned());
            notice_names(&call.notices, "Left out as ignored (includeIgnored shows them)", names);
            Ok(entries)
        }))
    }
}

fn entry(node: &Node) -> FolderEntry {
    let r#type = match node.kind {
        FileKind::File | FileKind::Other => EntryType::File,
        FileKind::Folder => EntryType::Dir,
        FileKind::Link => EntryType::Symlink,
    };
    FolderEntry { name: node.name.to_string_lossy().into_owned(), r#type, size: node.size }
}

/// As by `ls -F`.
fn marked(entry: &FolderEntry) -> String {
    let mark = match entry.r#type {
        EntryType::File => "",
        EntryType::Dir => "/",
        EntryType::Symlink => "@",
    };
    format!("{}{mark}", plain::name(&entry.name))
}
