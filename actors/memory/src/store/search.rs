//! The full-text index: one row for each entry, under the entry's rowid, holding text that is already folded.

use std::collections::BTreeSet;

use base::Result;

use super::transaction::Store;
use super::values::params;
use crate::derived::LinkedEntry;
use crate::query::{Document, Word};
use crate::words::{is_unspaced, tokens};

/// The index only says which rows have a token, which keeps it small; the query reads the rest from the row.
/// The `ascii` tokenizer splits at the spaces that `tokens` put in, and leaves all but a final `+` or `#` alone.
/// With small leaves, the pieces that single writes leave behind are merged sooner.
const NEW_TABLE: &str = "
    DROP TABLE IF EXISTS fts_entries;
    CREATE VIRTUAL TABLE fts_entries USING fts5(
        project_id UNINDEXED, title, body, decisions, tokenize = 'ascii', detail = none, columnsize = 0);
    INSERT INTO fts_entries (fts_entries, rank) VALUES ('pgsz', 1000);";

/// PostgreSQL indexes at most 1 MB of distinct words for a row. One with more is a candidate for every query.
const MOST_LEXEME_BYTES: usize = 1_000_000;
const ANY_WORD: &str = "_";

impl Store<'_> {
    /// Visits up to `most` of the rows that the index has under all the words, in any order.
    pub(crate) fn some_with(
        &self,
        project: Option<&str>,
        words: &[&Word],
        most: usize,
        mut visit: impl FnMut(i64, &Document),
    ) -> Result<()> {
        self.rows_with(project, words, "", i64::MAX, most, |key, document| {
            visit(key, document);
            true
        })
    }

    /// The same, from the newest whose key is below `before`, for as long as `visit` says so.
    pub(crate) fn newest_with(
        &self,
        project: Option<&str>,
        words: &[&Word],
        before: i64,
        most: usize,
        visit: impl FnMut(i64, &Document) -> bool,
    ) -> Result<()> {
        // The sum keeps PostgreSQL from walking the whole table by its key.
        let order = self.dialect("ORDER BY rowid DESC", "ORDER BY rowid + 0 DESC");
        self.rows_with(project, words, order, before, most, visit)
    }

    fn rows_with(
        &self,
        project: Option<&str>,
        words: &[&Word],
        order: &str,
        before: i64,
        most: usize,
        mut visit: impl FnMut(i64, &Document) -> bool,
    ) -> Result<()> {
        let has_words = self.dialect("fts_entries MATCH ?1 AND rowid < ?2", "words @@ ?1::tsquery AND rowid + 0 < ?2");
        let sql = format!(
            "SELECT rowid, title, body, decisions FROM fts_entries
             WHERE {has_words} AND project_id = coalesce(?3, project_id) {order} LIMIT ?4"
        );
        self.scan(&sql, params![self.expression(words), before, project, most], |row| {
            Ok(visit(row.get(0)?, &Document { title: &row.text(1)?, body: &row.text(2)?, decisions: &row.text(3)? }))
        })
    }

    /// How many entries there are, up to `most`.
    pub(crate) fn count_up_to(&self, project: Option<&str>, most: usize) -> Result<usize> {
        let condition = if project.is_some() { "WHERE project_id = ?" } else { "" };
        let sql = format!("SELECT count(*) FROM (SELECT 1 FROM sdd_entries {condition} LIMIT {most}) AS counted");
        self.count(&sql, project.as_slice())
    }

    /// Brings an entry's row up to date, leaving it alone when none of its words changed.
    pub(super) fn index(&self, key: i64, source: &LinkedEntry) -> Result<()> {
        let LinkedEntry { entry, .. } = source;
        let body = tokens(&entry.content) + &tokens(entry.section.name());
        let texts = source
            .decisions
            .iter()
            .flat_map(|it| [&it.decision, &it.rationale].into_iter().chain(&it.alternatives_considered));
        let decisions: String = texts.map(|text| tokens(text)).collect();
        let title = tokens(&entry.title);
        if self.is_shared() {
            let words: BTreeSet<_> =
                [&title, &body, &decisions].into_iter().flat_map(|text| text.split_whitespace()).map(lexeme).collect();
            let words = Some(Vec::from_iter(words).join(" ")).filter(|words| words.len() <= MOST_LEXEME_BYTES);
            return self.execute(
                "INSERT INTO fts_entries VALUES (?1, ?2, ?3, ?4, ?5, array_to_tsvector(string_to_array(?6, ' ')))
                 ON CONFLICT (rowid) DO UPDATE SET (title, body, decisions, words) = (?3, ?4, ?5, excluded.words)",
                params![key, entry.project_id, title, body, decisions, words.as_deref().unwrap_or(ANY_WORD)],
            );
        }
        let values = params![key, entry.project_id, title, body, decisions];
        let same = "SELECT (project_id, title, body, decisions) = (?2, ?3, ?4, ?5) FROM fts_entries WHERE rowid = ?1";
        match self.first(same, values, |row| row.get(0))? {
            Some(true) => return Ok(()),
            Some(false) => self.unindex(key)?,
            None => {}
        }
        self.execute(
            "INSERT INTO fts_entries (rowid, project_id, title, body, decisions) VALUES (?, ?, ?, ?, ?)",
            values,
        )
    }

    pub(super) fn unindex(&self, key: i64) -> Result<()> {
        self.execute("DELETE FROM fts_entries WHERE rowid = ?", [key])
    }

    pub(super) fn clear_index(&self) -> Result<()> {
        self.execute_script(self.dialect(NEW_TABLE, "DELETE FROM fts_entries"))
    }

    /// Merges the index into one piece, after much was written at once.
    pub(super) fn compact_index(&self) -> Result<()> {
        self.execute(
            self.dialect("INSERT INTO fts_entries (fts_entries) VALUES ('optimize')", "ANALYZE fts_entries"),
            (),
        )
    }

    /// For each word, the tokens of one of its starts, the last as a prefix. They hold no quote, so none is syntax.
    fn expression(&self, words: &[&Word]) -> String {
        let (quote, prefix, and, or) = self.dialect(('"', "*", " AND ", " OR "), ('\'', ":*", " & ", " | "));
        let term = |(from_end, token): (usize, &str)| {
            let ending = if from_end == 0 && !token.ends_with(is_unspaced) { prefix } else { "" };
            format!("{quote}{}{quote}{ending}", self.dialect(token, lexeme(token)))
        };
        let start = |start: &str| {
            Vec::from_iter(BTreeSet::from_iter(start.split_ascii_whitespace().rev().enumerate().map(term))).join(and)
        };
        let word = |word: &&Word| format!("({})", Vec::from_iter(word.starts().map(start)).join(or));
        let all = Vec::from_iter(words.iter().map(word)).join(and);
        if self.is_shared() { format!("{all} | '{ANY_WORD}'") } else { all }
    }
}

/// A token as PostgreSQL's index holds it. That index refuses long ones, and the query checks the rest.
fn lexeme(token: &str) -> &str {
    let token = token.trim_end_matches(['+', '#']);
    &token[..token.floor_char_boundary(32)]
}
