//! Creating, changing and deleting entries.

use base::budget::json_chars;
use base::{Error, Result};
use memory::entries::{self, Editor, Fields, Updated};
use memory::{Entry, EntryStatus, Project, Section, Shown, Store};
use runtime::agent::Audience;
use runtime::schema::Object;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Changed, Created, Done, done};
use crate::memory::arguments::{MAX_TEXT_BYTES, Prose, Sent, Text, given};
use crate::memory::call::MemoryCall;
use crate::memory::operation::{Access, Operation};

/// Save a plan or note to lasting memory.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
    /// Without it, memory tools use this repository's.
    project_id: Option<String>,
    section: Section,
    title: Text,
    content: Option<Prose>,
    status: Option<EntryStatus>,
    parent_id: Option<String>,
}

impl Operation for Create {
    const NAME: &str = "entry-create";
    const ACCESS: Access = Access::Adds;
    type Reply = Done<Created>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let fields = Fields {
            title: Some(&self.title),
            content: self.content.as_deref(),
            status: self.status,
            section: Some(self.section),
            parent_id: Some(given(&self.parent_id)),
            metadata: None,
        };
        let id = entries::create(store, call.project_to_write(store, &self.project_id)?, fields)?;
        call.seen().note(store, [(&*id, Shown::Whole)])?;
        done(Created { id, message: format!("Entry \"{}\" created in {}", &*self.title, self.section.name()) })
    }
}

/// Change a memory entry. An empty parent_id clears it.
#[derive(Deserialize, JsonSchema)]
pub struct Update {
    id: Text,
    title: Option<Text>,
    content: Option<Prose>,
    status: Option<EntryStatus>,
    section: Option<Section>,
    parent_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct EntryUpdated {
    entry: Entry,
    message: String,
}

impl Operation for Update {
    const NAME: &str = "entry-update";
    const ACCESS: Access = Access::Changes;
    type Reply = Done<EntryUpdated>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let fields = Fields {
            title: self.title.as_deref(),
            content: self.content.as_deref(),
            status: self.status,
            section: self.section,
            parent_id: self.parent_id.is_some().then(|| given(&self.parent_id)),
            metadata: None,
        };
        let Updated { entry, overwritten } = update(store, call, &self.id, None, fields)?;
        if let Some(author) = overwritten {
            call.notice(format!(
                "This replaced content that agent `{author}` wrote. If you had not read its latest version, get \
                 that from {}, and merge it in.",
                call.way_to_history(&entry.id)
            ));
        }
        done(EntryUpdated { message: format!("Entry {} updated", entry.id), entry })
    }
}

fn update(store: &Store, call: &MemoryCall, id: &str, project: Option<&str>, fields: Fields) -> Result<Updated> {
    let editor =
        Editor { seen: call.seen(), masked: &call.server.vault().known().everywhere, room: call.budget / 5 * 2 };
    entries::update(store, &store.resolve::<Entry>(id, project)?, fields, &editor)
}

/// Change the fields of an entry that are sent; null clears one.
#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    project_id: Text,
    id: Text,
    #[serde(default)]
    title: Sent<Text>,
    #[serde(default)]
    content: Sent<Prose>,
    #[serde(default)]
    status: Sent<EntryStatus>,
    #[serde(default)]
    section: Sent<Section>,
    #[serde(default)]
    parent_id: Sent<Option<String>>,
    #[serde(default)]
    metadata: Sent<Option<Object>>,
}

impl Operation for Edit {
    const NAME: &str = "entry-edit";
    const ACCESS: Access = Access::Edits;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, call: &MemoryCall) -> Result<Self::Reply> {
        let project = store.resolve::<Project>(&self.project_id, None)?;
        if json_chars(&self.metadata.0) > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!("`metadata` is longer than {MAX_TEXT_BYTES} characters of JSON")));
        }
        let fields = Fields {
            title: self.title.0.as_deref(),
            content: self.content.0.as_deref(),
            status: self.status.0,
            section: self.section.0,
            parent_id: self.parent_id.0.as_ref().map(given),
            metadata: self.metadata.0.clone().map(|metadata| metadata.map(Value::Object)),
        };
        update(store, call, &self.id, Some(&project), fields)?;
        done(Changed { message: "Entry updated".into() })
    }
}

/// Delete a memory entry.
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    id: Text,
}

impl Operation for Delete {
    const NAME: &str = "entry-delete";
    const ACCESS: Access = Access::Changes;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let id = store.resolve::<Entry>(&self.id, None)?;
        store.delete_entry(&id)?;
        done(Changed { message: format!("Entry {id} deleted") })
    }
}

/// Delete an entry of a memory project.
#[derive(Deserialize, JsonSchema)]
pub struct Remove {
    project_id: Text,
    id: Text,
}

impl Operation for Remove {
    const NAME: &str = "entry-remove";
    const ACCESS: Access = Access::Changes;
    const AUDIENCE: Audience = Audience::Programs;
    type Reply = Done<Changed>;

    fn run(&self, store: &Store, _: &MemoryCall) -> Result<Self::Reply> {
        let project = store.resolve::<Project>(&self.project_id, None)?;
        store.delete_entry(&store.resolve::<Entry>(&self.id, Some(&project))?)?;
        done(Changed { message: "Entry deleted".into() })
    }
}
