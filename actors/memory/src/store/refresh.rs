//! Keeping the derived rows true: summaries, facts and the search index.

use base::Result;
use rusqlite::params;

use super::transaction::Store;
use crate::derived::LinkedEntry;
use crate::records::Entry;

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
        self.write_summary(&source)?;
        self.write_facts(&source)?;
        self.index(key, &source)
    }

    /// Makes every derived row anew, and returns the number of entries.
    pub(super) fn regenerate(&self) -> Result<usize> {
        self.execute("DELETE FROM entry_summaries", [])?;
        self.execute("DELETE FROM memory_facts", [])?;
        self.clear_index()?;
        // A fact needs its project, which a file that was written without foreign keys may lack.
        let sql = "SELECT rowid FROM sdd_entries WHERE +project_id IN (SELECT id FROM projects) ORDER BY rowid";
        let keys: Vec<i64> = self.column(sql, [])?;
        for key in &keys {
            self.refresh(*key, &self.load(*key)?)?;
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
             ON CONFLICT DO UPDATE SET (summary_short, summary_dense, keywords, source_hash, updated_at) =
                 (?2, ?3, ?4, ?5, ?6)",
            params![source.entry.id, summary.short, summary.dense, keywords, summary.source_hash, self.now()],
        )
    }

    /// Rewrites the facts from the first that differs, which keeps them in order by rowid. An id covers all that a
    /// fact says.
    fn write_facts(&self, source: &LinkedEntry) -> Result<()> {
        let facts = source.facts(self.now());
        let stored: Vec<String> =
            self.column("SELECT id FROM memory_facts WHERE entry_id = ? ORDER BY rowid", [&source.entry.id])?;
        let kept = facts.iter().zip(&stored).take_while(|(fact, id)| fact.id == **id).count();
        for id in &stored[kept..] {
            self.execute("DELETE FROM memory_facts WHERE id = ?", [id])?;
        }
        facts[kept..].iter().try_for_each(|fact| self.insert(fact))
    }
}
