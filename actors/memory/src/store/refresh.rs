//! Keeping the derived rows true: summaries, facts and the search index.

use std::collections::{BTreeSet, HashMap};

use base::Result;

use super::transaction::Store;
use super::values::params;
use crate::derived::LinkedEntry;
use crate::records::{Decision, Entry, Relationship};

impl Store<'_> {
    /// Derives an entry's rows anew, if it exists.
    pub(crate) fn refresh_id(&self, id: &str) -> Result<()> {
        match self.key::<Entry>(id)? {
            Some(key) => self.refresh(key, &self.load(key)?),
            None => Ok(()),
        }
    }

    pub(super) fn refresh(&self, key: i64, entry: &Entry) -> Result<()> {
        let id = [&entry.id];
        let source = LinkedEntry {
            entry,
            decisions: self.load_all("SELECT rowid FROM design_decisions WHERE entry_id = ? ORDER BY rowid", id)?,
            relationships: self.load_all(
                "SELECT rowid FROM entry_relationships WHERE source_entry_id = ?1
                 UNION SELECT rowid FROM entry_relationships WHERE target_entry_id = ?1 ORDER BY 1",
                id,
            )?,
        };
        let stored_facts = self.column("SELECT id FROM memory_facts WHERE entry_id = ? ORDER BY rowid", id)?;
        self.derive(key, &source, &stored_facts)
    }

    /// `stored_facts` are the ids of those that the entry has now, in their order.
    pub(super) fn derive(&self, key: i64, source: &LinkedEntry, stored_facts: &[String]) -> Result<()> {
        self.write_summary(source)?;
        self.write_facts(source, stored_facts)?;
        self.index(key, source)
    }

    /// Makes every derived row anew, and returns the number of entries.
    pub(super) fn regenerate(&self) -> Result<usize> {
        self.execute("DELETE FROM entry_summaries", ())?;
        self.execute("DELETE FROM memory_facts", ())?;
        self.rewrite_all_blockers()?;
        self.index_anew(|key, source| self.derive(key, source, &[]))
    }

    /// The same for the search index alone.
    pub(super) fn reindex(&self) -> Result<usize> {
        self.index_anew(|key, source| self.index(key, source))
    }

    /// Empties the search index, and has `index` take each entry. It makes no query for any one entry.
    fn index_anew(&self, index: impl Fn(i64, &LinkedEntry) -> Result<()>) -> Result<usize> {
        self.clear_index()?;
        let mut links = HashMap::<String, (Vec<Decision>, Vec<Relationship>)>::new();
        for decision in self.load_all::<Decision>("SELECT rowid FROM design_decisions ORDER BY rowid", ())? {
            links.entry(decision.entry_id.clone()).or_default().0.push(decision);
        }
        for link in self.load_all::<Relationship>("SELECT rowid FROM entry_relationships ORDER BY rowid", ())? {
            for end in BTreeSet::from([&link.source_entry_id, &link.target_entry_id]) {
                links.entry(end.clone()).or_default().1.push(link.clone());
            }
        }
        // A fact needs its project, which a file that was written without foreign keys may lack.
        let sql = "SELECT rowid FROM sdd_entries WHERE +project_id IN (SELECT id FROM projects) ORDER BY rowid";
        let keys: Vec<i64> = self.column(sql, ())?;
        for (key, entry) in keys.iter().zip(self.load_each::<Entry>(&keys)) {
            let entry = &entry?;
            let (decisions, relationships) = links.remove(&entry.id).unwrap_or_default();
            index(*key, &LinkedEntry { entry, decisions, relationships })?;
        }
        self.compact_index()?;
        Ok(keys.len())
    }

    fn write_summary(&self, source: &LinkedEntry) -> Result<()> {
        let summary = source.summary();
        let keywords = serde_json::Value::from(summary.keywords).to_string();
        self.execute(
            "INSERT INTO entry_summaries (entry_id, summary_short, summary_dense, keywords, source_hash, updated_at)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (entry_id) DO UPDATE SET (summary_short, summary_dense, keywords, source_hash, updated_at) =
                 (?2, ?3, ?4, ?5, ?6)",
            params![source.entry.id, summary.short, summary.dense, keywords, summary.source_hash, self.now()],
        )
    }

    /// Rewrites the facts from the first that differs, which keeps them in order by rowid. An id covers all that a
    /// fact says.
    fn write_facts(&self, source: &LinkedEntry, stored: &[String]) -> Result<()> {
        let facts = source.facts(self.now());
        let kept = facts.iter().zip(stored).take_while(|(fact, id)| fact.id == **id).count();
        for id in &stored[kept..] {
            self.execute("DELETE FROM memory_facts WHERE id = ?", [id])?;
        }
        facts[kept..].iter().try_for_each(|fact| self.insert(fact))
    }
}
