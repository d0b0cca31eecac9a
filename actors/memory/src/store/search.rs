//! The full-text index: one row for each entry, under the entry's rowid, holding text that is already folded.

use std::collections::BTreeSet;

use base::Result;

use super::transaction::Store;
use super::values::params;
use crate::derived::LinkedEntry;
use crate::query::{Document, Query};
use crate::words::{is_unspaced, tokens};

/// The index only says which rows have a token, which keeps it small; [`Query::score`] reads the rest from the row.
/// The `ascii` tokenizer splits at the spaces that `tokens` put in, and leaves all but a final `+` or `#` alone.
/// With small leaves, the pieces that single writes leave behind are merged sooner.
const NEW_TABLE: &str = "
    DROP TABLE IF EXISTS fts_entries;
    CREATE VIRTUAL TABLE fts_entries USING fts5(
        project_id UNINDEXED, title, body, decisions, tokenize = 'ascii', detail = none, columnsize = 0);
    INSERT INTO fts_entries (fts_entries, rank) VALUES ('pgsz', 1000);";

/// Up to this many rows, reading them costs less than asking the index about more words.
const FEW_ROWS: usize = 64;

impl Store<'_> {
    /// The rowids of the entries that hold every word of `query`, best first.
    pub(super) fn search(&self, project: Option<&str>, query: &Query) -> Result<Vec<i64>> {
        let words: Vec<_> = query.words().collect();
        // A common word costs as much as it has rows, and the longest is the likeliest to be rare.
        let by_longest = match words[..] {
            [] => return Ok(Vec::new()),
            [_] => None,
            [longest, ..] => self.score(project, query, &[longest], FEW_ROWS)?,
        };
        let mut hits = match by_longest {
            Some(hits) => hits,
            None => self.score(project, query, &words, usize::MAX)?.unwrap_or_default(),
        };
        hits.sort_by(|(_, first), (_, second)| second.total_cmp(first));
        Ok(hits.into_iter().map(|(key, _)| key).collect())
    }

    /// Scores the rows that have the tokens of `words`, oldest first, or gives up when there are more than `most`.
    fn score(
        &self,
        project: Option<&str>,
        query: &Query,
        words: &[&str],
        most: usize,
    ) -> Result<Option<Vec<(i64, f32)>>> {
        let sql = self.dialect(
            "SELECT rowid, project_id, title, body, decisions FROM fts_entries WHERE fts_entries MATCH ? LIMIT ?",
            "SELECT rowid, project_id, title, body, decisions FROM fts_entries WHERE words @@ ?::tsquery
             ORDER BY rowid + 0 LIMIT ?",
        );
        let (mut hits, mut seen) = (Vec::new(), 0);
        self.scan(sql, params![self.expression(words), most.saturating_add(1)], |row| {
            seen += 1;
            let owner = row.text(1)?;
            if project.is_none_or(|project| project == owner) {
                let (title, body, decisions) = (row.text(2)?, row.text(3)?, row.text(4)?);
                let document =
                    Document { title: title.as_bytes(), body: body.as_bytes(), decisions: decisions.as_bytes() };
                let key = row.get(0)?;
                hits.extend(query.score(&document).map(|score| (key, score)));
            }
            Ok(true)
        })?;
        Ok((seen <= most).then_some(hits))
    }

    /// Brings an entry's row up to date, leaving it alone when none of its words changed.
    pub(super) fn index(&self, key: i64, source: &LinkedEntry) -> Result<()> {
        let LinkedEntry { entry, .. } = source;
        let body = tokens(&entry.content) + &tokens(entry.section.name());
        let decisions: String = source.decision_texts().map(|decision| tokens(decision)).collect();
        let title = tokens(&entry.title);
        if self.is_shared() {
            let words: BTreeSet<_> =
                [&title, &body, &decisions].into_iter().flat_map(|text| text.split_whitespace()).map(lexeme).collect();
            return self.execute(
                "INSERT INTO fts_entries VALUES (?1, ?2, ?3, ?4, ?5, array_to_tsvector(string_to_array(?6, ' ')))
                 ON CONFLICT (rowid) DO UPDATE SET (title, body, decisions, words) = (?3, ?4, ?5, excluded.words)",
                params![key, entry.project_id, title, body, decisions, Vec::from_iter(words).join(" ")],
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

    /// Every token of the words, the last of each as a prefix. Tokens hold no quote, so none of it is syntax.
    fn expression(&self, words: &[&str]) -> String {
        let (quote, prefix, and) = self.dialect(('"', "*", " "), ('\'', ":*", " & "));
        let terms = words.iter().flat_map(|word| word.split_ascii_whitespace().rev().enumerate());
        let term = |(from_end, token): (usize, &str)| {
            let ending = if from_end == 0 && !token.ends_with(is_unspaced) { prefix } else { "" };
            format!("{quote}{}{quote}{ending}", self.dialect(token, lexeme(token)))
        };
        Vec::from_iter(terms.map(term).collect::<BTreeSet<_>>()).join(and)
    }
}

/// A token as PostgreSQL's index holds it. That index refuses long ones, and [`Query::score`] checks the rest.
fn lexeme(token: &str) -> &str {
    let token = token.trim_end_matches(['+', '#']);
    &token[..token.floor_char_boundary(32)]
}
