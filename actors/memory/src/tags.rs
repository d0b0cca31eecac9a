//! Classifications: tags on projects, entries and tasks.

use base::{Error, Result};

use crate::records::{Classifiable, Classification, Entry, Project, Task, new_id};
use crate::store::Store;

pub fn add(store: &Store, kind: Classifiable, id: &str, tag: &str, confidence: f64) -> Result<Classification> {
    if !(0.0..=1.0).contains(&confidence) {
        return Err(Error::invalid("`confidence` must be from 0 to 1"));
    }
    let classifiable_id = match kind {
        Classifiable::Project => store.resolve::<Project>(id, None),
        Classifiable::Entry => store.resolve::<Entry>(id, None),
        Classifiable::Task => store.resolve::<Task>(id, None),
    }?;
    let classification = Classification {
        id: new_id(),
        classifiable_type: kind,
        classifiable_id,
        tag: tag.into(),
        confidence,
        created_at: store.now().into(),
    };
    store.insert(&classification)?;
    Ok(classification)
}
