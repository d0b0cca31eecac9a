//! `read_resource`: a named document, a named folder's file list, or a file in that folder.

use base::budget::room_beside;
use base::error::clip;
use base::text::Version;
use base::work::Work;
use base::{Error, Result};
use checkout::door::Place;
use checkout::read::{Content, Page, Window};
use checkout::tree::Reach;
use runtime::Call;
use runtime::reload::Freshness;
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::actor::ProjectActor;
use crate::door::door_of;
use crate::{fs, tree};

/// Read a document that project_info names. A folder lists its files, read as `docs/x.md`.
#[derive(Deserialize, JsonSchema)]
pub struct ReadResource {
    name: String,
    /// First line, from 1.
    offset: Option<usize>,
    column: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Resource {
    name: String,
    path: String,
    #[serde(flatten)]
    page: Page,
}

impl Tool for ReadResource {
    const NAME: &str = "read_resource";
    const FRESHNESS: Freshness = Freshness::Names;
    const EFFECT: Effect = Effect::Reads;
    const PLAIN: Plain<Self::Reply> = Some(|resource| fs::read::render_plain(Content::Text(resource.page)));
    type Owner = ProjectActor;
    type Reply = Resource;

    fn start(self, _: &mut ProjectActor, call: Call) -> Result<Work<Resource>> {
        Ok(Work::future(async move {
            let Self { name, offset, column } = self;
            let place = locate(&call, &name)?;
            let path = place.shown();
            let window = Window {
                column: column.unwrap_or(1).max(1),
                lines: usize::MAX,
                budget: room_beside(&json!({"name": name, "path": path}), call.budget),
                ..Window::new(call.budget, offset, None)
            };
            let page = if place.existing()?.is_dir() {
                let list = file_list(&call, &name, place).await?;
                Page::decoded(&path, list.as_bytes(), Version::of(list.as_bytes()), window, &call.notices)?
            } else {
                let page = fs::read::text(&call, place, fs::access_for(&call).await?, window).await?;
                page.ok_or_else(|| Error::invalid(format!("`{path}` is an image")).hint("fs_read shows it."))?
            };
            Ok(Resource { name, path, page })
        }))
    }
}

fn locate(call: &Call, name: &str) -> Result<Place> {
    let (resources, door) = (&call.project.resources, door_of(call));
    if let Some(path) = resources.get(name) {
        return door.enter_path(path);
    }
    // In reverse order, the longest name that fits comes first.
    let mut folders = resources.iter().rev();
    let inside = folders.find_map(|(folder, path)| Some((folder, path, name.strip_prefix(folder)?.strip_prefix('/')?)));
    let Some((folder, path, rest)) = inside else {
        let names: Vec<_> = resources.keys().map(String::as_str).collect();
        let known = match names.as_slice() {
            [] => "This project has none; `resources` in better-mcp.json names them.".into(),
            _ => format!("This project has: {}.", clip(&names.join(", "), 1000)),
        };
        return Err(Error::not_found(format!("There is no resource `{}`", clip(name, 100)))
            .suggest(name, names)
            .hint(known));
    };
    let place = door.enter_path(&path.join(rest))?;
    // The file tools may be off, and then a resource is all that an agent is meant to read.
    if !place.path().starts_with(door.enter_path(path)?.path()) {
        return Err(Error::denied(format!("Access denied: `{}` is outside the resource `{folder}`", clip(name, 300))));
    }
    Ok(place)
}

/// One line a file, each a name that `read_resource` takes.
async fn file_list(call: &Call, name: &str, place: Place) -> Result<String> {
    let folder = tree::folder(call, place, Reach::whole(false)).await?;
    let prefix = name.trim_end_matches('/');
    Ok(folder.files().iter().map(|file| format!("{prefix}/{}\n", file.display())).collect())
}
