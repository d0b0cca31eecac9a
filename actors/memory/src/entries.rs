//! Creating and changing entries, and linking decisions and other entries to them.

use base::budget::fit_text;
use base::secrets::{Hidden, Secrets};
use base::text::diff::unified;
use base::{Error, Result};
use serde_json::Value;

use crate::cycles;
use crate::records::{Decision, Entry, EntryStatus, Relation, Relationship, Section, new_id, unknown_id};
use crate::seen::{Seen, Shown};
use crate::store::{MissedChange, Store};

/// The fields to set. One that is `None` stays as it is, and `Some(None)` clears one.
pub struct Fields<'a> {
    pub title: Option<&'a str>,
    pub content: Option<&'a str>,
    pub status: Option<EntryStatus>,
    pub section: Option<Section>,
    pub parent_id: Option<Option<&'a str>>,
    pub metadata: Option<Option<Value>>,
}

/// The agent that updates an entry.
pub struct Editor<'a> {
    pub seen: Seen<'a>,
    /// The secrets that were masked when it read the entry.
    pub masked: &'a Secrets,
    /// The characters of JSON that a refusal may quote.
    pub room: usize,
}

pub struct Updated {
    pub entry: Entry,
    /// Another agent, whose content the editor had not read and is now gone from the entry.
    pub overwritten: Option<String>,
}

/// Returns its id. Metadata is set only by an update.
pub fn create(store: &Store, project_id: String, fields: Fields) -> Result<String> {
    let entry = Entry {
        id: new_id(),
        section: fields.section.unwrap_or(Section::General),
        title: fields.title.unwrap_or_default().into(),
        content: fields.content.unwrap_or_default().into(),
        status: fields.status.unwrap_or(EntryStatus::Draft),
        parent_id: store.resolve_in::<Entry>(fields.parent_id.flatten(), &project_id)?,
        project_id,
        metadata: None,
        created_at: store.now().into(),
        updated_at: store.now().into(),
    };
    store.add_entry(&entry)?;
    Ok(entry.id)
}

/// `id` is whole.
pub fn update(store: &Store, id: &str, fields: Fields, editor: &Editor) -> Result<Updated> {
    let (mut overwritten, masked) = (None, editor.masked);
    let entry = store.update_entry(id, |entry| {
        if let Some(sent) = fields.content {
            overwritten = check_seen(store, entry, sent, editor)?;
        }
        revise("title", &mut entry.title, fields.title, masked)?;
        revise("content", &mut entry.content, fields.content, masked)?;
        entry.status = fields.status.unwrap_or(entry.status);
        entry.section = fields.section.unwrap_or(entry.section);
        if let Some(parent) = fields.parent_id {
            entry.parent_id = store.resolve_in::<Entry>(parent, &entry.project_id)?;
        }
        if let Some(metadata) = fields.metadata {
            entry.metadata = metadata;
        }
        Ok(())
    })?;
    if fields.content.is_some() {
        editor.seen.note(store, [(id, Shown::Whole)])?;
    }
    Ok(Updated { entry, overwritten })
}

/// Refuses content that would undo a change which the editor has missed. Returns whose unread content it replaces.
fn check_seen(store: &Store, entry: &Entry, sent: &str, editor: &Editor) -> Result<Option<String>> {
    let (shown, missed) = editor.seen.of_entry(store, &entry.id)?;
    let present = editor.masked.mask(&entry.content);
    let keeps_present = sent.contains(&*present);
    // Text that was taken out would come back, so keeping what is left is not enough.
    let is_undone = |missed: &MissedChange| {
        missed.earlier != entry.content
            && sent != present
            && !(keeps_present && entry.content.contains(&missed.earlier))
    };
    let Some(MissedChange { earlier, author }) = missed.filter(is_undone) else {
        return if shown == Shown::Whole || keeps_present { Ok(None) } else { store.other_author(&entry.id) };
    };
    let diff = unified("content", editor.masked.mask(&earlier).as_bytes(), present.as_bytes(), encoding_rs::UTF_8);
    // A diff has no lines for text that it takes to be binary.
    let is_diff_shorter = diff.len() < present.len() && diff.starts_with("---");
    let (heading, text) = if is_diff_shorter { ("The change", &*diff) } else { ("It now reads", &*present) };
    let quoted = fit_text(text, editor.room);
    let advice = if quoted.len() == text.len() {
        editor.seen.note(store, [(&*entry.id, shown)])?;
        "Merge that into your text and send it again"
    } else {
        "Not all of that fits here, so read it with entry-get-context and merge it into your text"
    };
    let who = author.map_or_else(|| "Someone else".into(), |author| format!("Agent `{author}`"));
    Err(Error::conflict(format!(
        "{who} changed the content of entry {} after you read it, so nothing was saved. {advice}. {heading}:\n{quoted}",
        entry.id
    )))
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
    let decision = Decision {
        id: new_id(),
        entry_id: store.resolve::<Entry>(entry, None)?,
        decision: decision.into(),
        rationale: why.into(),
        alternatives_considered: alternatives.map(String::from),
        created_at: store.now().into(),
    };
    store.insert(&decision)?;
    store.refresh_id(&decision.entry_id)?;
    Ok(decision.id)
}

/// Returns the relationship's id.
pub fn link(store: &Store, source: &str, relation: Relation, target: &str) -> Result<String> {
    let resolve = |noun, id| {
        store
            .resolve::<Entry>(id, None)
            .map_err(|error| if error.missing.is_some() { unknown_id(noun, id) } else { error })
    };
    let (source, target) = (&*resolve("Source entry", source)?, &*resolve("Target entry", target)?);
    let relationship = Relationship {
        id: new_id(),
        source_entry_id: source.into(),
        target_entry_id: target.into(),
        relationship_type: relation,
        created_at: store.now().into(),
    };
    store.insert(&relationship)?;
    if relation == Relation::DependsOn {
        cycles::check_link(store, source, target)?;
    }
    store.refresh_id(source)?;
    store.refresh_id(target)?;
    Ok(relationship.id)
}
