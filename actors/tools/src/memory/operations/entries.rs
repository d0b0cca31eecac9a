//! Creating, changing and deleting entries.

use base::budget::json_chars;
use base::{Error, Result};
use runtime::agent::Audience;
use runtime::schema::Object;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::memory::answer::{Changed, Created, Done, done};
use crate::memory::arguments::{MAX_TEXT_BYTES, Prose, Sent, Text, given, owned};
use crate::memory::operation::{Access, Operation};
use crate::memory::records::{Entry, EntryStatus, Noun, Project, Section, new_id};
use crate::memory::scope::Scope;
use crate::memory::store::Store;

/// Save a plan, design or note to lasting memory. Without project_id, memory tools use this repository's.
#[derive(Deserialize, JsonSchema)]
pub struct Create {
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let entry = Entry {
            id: new_id(),
            project_id: scope.project_to_write(store, &self.project_id)?,
            section: self.section,
            title: self.title.to_string(),
            content: owned(&self.content).unwrap_or_default(),
            status: self.status.unwrap_or(EntryStatus::Draft),
            parent_id: given(&self.parent_id).map(str::to_owned),
            metadata: None,
            created_at: store.now().into(),
            updated_at: store.now().into(),
        };
        store.add_entry(&entry)?;
        let message = format!("Entry \"{}\" created in {}", entry.title, entry.section.name());
        done(Created { id: entry.id, message })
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        let author = self.content.as_ref().map(|_| store.other_author(&self.id)).transpose()?.flatten();
        let entry = store.update_entry(&self.id, None, |entry| {
            if let Some(author) =
                author.filter(|_| self.content.as_ref().is_some_and(|new| !new.contains(&entry.content)))
            {
                scope.call.notice(format!(
                    "This replaced content that agent `{author}` wrote. If you had not read its latest version, get \
                     that from audit-get with this `entity_id`, and merge it in."
                ));
            }
            if self.parent_id.is_some() {
                entry.parent_id = given(&self.parent_id).map(str::to_owned);
            }
            revise(scope, entry, &self.title, &self.content, self.status, self.section)
        })?;
        done(EntryUpdated { message: format!("Entry {} updated", entry.id), entry })
    }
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

    fn run(&self, store: &Store, scope: &Scope) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, Noun::PROJECT)?;
        if json_chars(&self.metadata.0) > MAX_TEXT_BYTES {
            return Err(Error::invalid(format!("`metadata` is longer than {MAX_TEXT_BYTES} characters of JSON")));
        }
        store.update_entry(&self.id, Some(&self.project_id), |entry| {
            if let Some(parent) = &self.parent_id.0 {
                entry.parent_id = given(parent).map(str::to_owned);
            }
            if let Some(metadata) = &self.metadata.0 {
                entry.metadata = metadata.clone().map(Value::Object);
            }
            revise(scope, entry, &self.title.0, &self.content.0, self.status.0, self.section.0)
        })?;
        done(Changed { message: "Entry updated".into() })
    }
}

fn revise(
    scope: &Scope,
    entry: &mut Entry,
    title: &Option<Text>,
    content: &Option<Prose>,
    status: Option<EntryStatus>,
    section: Option<Section>,
) -> Result<()> {
    scope.revise("title", &mut entry.title, owned(title))?;
    scope.revise("content", &mut entry.content, owned(content))?;
    entry.status = status.unwrap_or(entry.status);
    entry.section = section.unwrap_or(entry.section);
    Ok(())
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

    fn run(&self, store: &Store, _: &Scope) -> Result<Self::Reply> {
        store.delete_entry(&self.id, None)?;
        done(Changed { message: format!("Entry {} deleted", &*self.id) })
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

    fn run(&self, store: &Store, _: &Scope) -> Result<Self::Reply> {
        store.require::<Project>(&self.project_id, Noun::PROJECT)?;
        store.delete_entry(&self.id, Some(&self.project_id))?;
        done(Changed { message: "Entry deleted".into() })
    }
}
