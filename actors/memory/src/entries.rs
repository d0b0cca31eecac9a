//! Creating and changing entries, and linking decisions and other entries to them.

use base::Result;
use base::secrets::{Hidden, Secrets};
use serde_json::Value;

use crate::records::{Decision, Entry, EntryStatus, Relation, Relationship, Section, new_id, unknown_id};
use crate::store::Store;

/// The fields to set. One that is `None` stays as it is, and `Some(None)` clears one.
pub struct Fields<'a> {
    pub title: Option<&'a str>,
    pub content: Option<&'a str>,
    pub status: Option<EntryStatus>,
    pub section: Option<Section>,
    pub parent_id: Option<Option<&'a str>>,
    pub metadata: Option<Option<Value>>,
}

pub struct Updated {
    pub entry: Entry,
    /// Another agent, whose content is now gone from the entry.
    pub overwritten: Option<String>,
}

/// Returns its id. Metadata is set only by an update.
pub fn create(store: &Store, project_id: String, fields: Fields) -> Result<String> {
    let entry = Entry {
        id: new_id(),
        project_id,
        section: fields.section.unwrap_or(Section::General),
        title: fields.title.unwrap_or_default().into(),
        content: fields.content.unwrap_or_default().into(),
        status: fields.status.unwrap_or(EntryStatus::Draft),
        parent_id: fields.parent_id.flatten().map(String::from),
        metadata: None,
        created_at: store.now().into(),
        updated_at: store.now().into(),
    };
    store.add_entry(&entry)?;
    Ok(entry.id)
}

/// The entry must be in `project` if there is one. `masked` are the secrets that were masked when it was read.
pub fn update(store: &Store, id: &str, project: Option<&str>, fields: Fields, masked: &Secrets) -> Result<Updated> {
    let mut overwritten = None;
    let entry = store.update_entry(id, project, |entry| {
        if fields.content.is_some_and(|new| !new.contains(&entry.content)) {
            overwritten = store.other_author(id)?;
        }
        revise("title", &mut entry.title, fields.title, masked)?;
        revise("content", &mut entry.content, fields.content, masked)?;
        entry.status = fields.status.unwrap_or(entry.status);
        entry.section = fields.section.unwrap_or(entry.section);
        if let Some(parent) = fields.parent_id {
            entry.parent_id = parent.map(String::from);
        }
        if let Some(metadata) = fields.metadata {
            entry.metadata = metadata;
        }
        Ok(())
    })?;
    Ok(Updated { entry, overwritten })
}

/// Gives a field new text, if any was sent. The sender saw the field masked, so its secrets are put back.
pub(crate) fn revise(name: &str, field: &mut String, sent: Option<&str>, masked: &Secrets) -> Result<()> {
    if let Some(sent) = sent {
        let restored = Hidden::new(field.as_bytes(), &Secrets::default(), masked).restore(sent.into(), name)?;
        *field = String::from_utf8_lossy_owned(restored);
    }
    Ok(())
}

/// Returns the decision's id.
pub fn add_decision(
    store: &Store,
    entry: &str,
    decision: &str,
    why: &str,
    alternatives: Option<&str>,
) -> Result<String> {
    store.require::<Entry>(entry, None)?;
    let decision = Decision {
        id: new_id(),
        entry_id: entry.into(),
        decision: decision.into(),
        rationale: why.into(),
        alternatives_considered: alternatives.map(String::from),
        created_at: store.now().into(),
    };
    store.insert(&decision)?;
    store.refresh_id(entry)?;
    Ok(decision.id)
}

/// Returns the relationship's id.
pub fn link(store: &Store, source: &str, relation: Relation, target: &str) -> Result<String> {
    for (noun, id) in [("Source entry", source), ("Target entry", target)] {
        if store.key::<Entry>(id)?.is_none() {
            return Err(unknown_id(noun, id));
        }
    }
    let relationship = Relationship {
        id: new_id(),
        source_entry_id: source.into(),
        target_entry_id: target.into(),
        relationship_type: relation,
        created_at: store.now().into(),
    };
    store.insert(&relationship)?;
    store.refresh_id(source)?;
    store.refresh_id(target)?;
    Ok(relationship.id)
}
