//! `read_file` and `get_file_info`.

use base::Result;
use base::os::{FileFacts, FileTime};
use base::work::Work;
use checkout::read::{Content, Image, Page, Window};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::{self, Type, access, beginning_with, locate};
use crate::fs::{FsActor, read};

/// Read a text file, whole or from line `offset`.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
    column: Option<usize>,
    #[serde(rename = "respect_gitignore")]
    _respect_gitignore: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum FileContent {
    Text(FileText),
    Image(Image),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileText {
    content: String,
    error: Option<String>,
    size: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_column: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    lossy: bool,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    type Owner = FsActor;
    type Reply = FileContent;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<FileContent>> {
        let (lines, column) = (self.limit.unwrap_or(usize::MAX).max(1), self.column.unwrap_or(1).max(1));
        let window = Window { lines, column, ..Window::new(call.budget, self.offset, self.limit) };
        let access = access(actor, &call);
        Ok(Work::future(async move {
            let place = locate(&access.door, &self.path)?;
            Ok(
                match read::show(&call, place, access, window)
                    .await
                    .map_err(|error| beginning_with("Cannot read file", error))?
                {
                    Content::Image(image) => FileContent::Image(image),
                    Content::Text(Page {
                        content,
                        file_size: size,
                        truncated,
                        next_offset,
                        next_column,
                        lossy,
                        ..
                    }) => FileContent::Text(FileText {
                        content,
                        error: None,
                        size,
                        truncated,
                        next_offset,
                        next_column,
                        lossy,
                    }),
                },
            )
        }))
    }

    fn render(reply: FileContent) -> Result<Output> {
        match reply {
            FileContent::Text(text) => Output::json(&text),
            FileContent::Image(image) => read::render(Content::Image(image)),
        }
    }
}

/// The type, size and times of a file or directory.
#[derive(Deserialize, JsonSchema)]
pub struct GetFileInfo {
    path: String,
    #[serde(rename = "respect_gitignore")]
    _respect_gitignore: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct FileInfo {
    name: String,
    path: String,
    r#type: Type,
    size: u64,
    /// The ctime, in Unix seconds.
    created: f64,
    modified: f64,
    is_symlink: bool,
}

impl Tool for GetFileInfo {
    const NAME: &str = "get_file_info";
    const EFFECT: Effect = Effect::Reads;
    type Owner = FsActor;
    type Reply = FileInfo;

    fn start(self, _: &mut FsActor, call: Call) -> Result<Work<FileInfo>> {
        Ok(Work::future(async move {
            let place = locate(&dialect::door(&call), &self.path)?;
            let metadata = place.existing()?;
            let seconds = |time: FileTime| time.seconds as f64 + f64::from(time.nanoseconds) / 1e9;
            Ok(FileInfo {
                name: place.entry().file_name().unwrap_or_default().to_string_lossy().into(),
                path: place.shown(),
                r#type: Type::of(metadata.is_dir()),
                size: metadata.len(),
                created: seconds(metadata.changed_at()),
                modified: seconds(metadata.modified_at()),
                is_symlink: place.entry() != place.path(),
            })
        }))
    }
}
