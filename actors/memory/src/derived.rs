//! What is worked out from an entry, its decisions and its relationships: summaries, keywords and facts.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::records::{Decision, Entry, Fact, Relationship};
use crate::words::{fold, is_letter_or_digit, is_unspaced};

const STOP_WORDS: [&str; 10] = ["and", "con", "del", "for", "las", "los", "para", "por", "the", "una"];
const KEYWORDS: usize = 8;

/// An entry with its decisions and relationships.
pub struct LinkedEntry<'a> {
    pub entry: &'a Entry,
    pub decisions: Vec<Decision>,
    pub relationships: Vec<Relationship>,
}

pub struct Summary {
    pub short: String,
    pub dense: String,
    pub keywords: Vec<String>,
    pub source_hash: String,
}

impl LinkedEntry<'_> {
    pub fn summary(&self) -> Summary {
        let Entry { title, content, section, status, .. } = self.entry;
        let preview = clip(content, 140);
        let short = if preview.is_empty() { clip(title, 220) } else { clip(&format!("{title} :: {preview}"), 220) };
        let keywords = keywords([title, content].into_iter().chain(self.decision_texts()));
        let decisions: Vec<_> = self.decision_texts().take(5).map(|decision| clip(decision, 60)).collect();
        let relations: Vec<_> = self.relationships.iter().take(6).map(|link| self.relation(link)).collect();
        let bracketed =
            |items: &[String]| if items.is_empty() { String::new() } else { format!("[{}]", items.join("|")) };
        let lines = [
            ("sec", section.name().into()),
            ("st", status.name().into()),
            ("title", clip(title, 80)),
            ("body", preview),
            ("decisions", bracketed(&decisions)),
            ("relations", bracketed(&relations)),
            ("kw", bracketed(&keywords)),
        ];
        let lines = lines.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}:{text}"));
        let dense = lines.collect::<Vec<_>>().join("\n");

        let mut hash = Sha256::new();
        let linked = self.decision_texts().chain(self.relationships.iter().map(|link| &link.id));
        for input in [section.name(), status.name(), title, content].into_iter().chain(linked.map(String::as_str)) {
            hash.update(input);
            hash.update([0]);
        }
        Summary { short, dense, keywords, source_hash: hex::encode(hash.finalize()) }
    }

    pub fn facts(&self, now: &str) -> Vec<Fact> {
        let Entry { id, project_id, section, status, .. } = self.entry;
        let fact = |kind: &str, key: &str, predicate: &str, object: &str| Fact {
            id: hex::encode(&Sha256::digest(format!("{id}|{kind}|{key}"))[..12]),
            project_id: project_id.clone(),
            entry_id: Some(id.clone()),
            kind: kind.into(),
            subject: format!("entry:{id}"),
            predicate: predicate.into(),
            object: object.into(),
            weight: 1.0,
            source: "entry".into(),
            created_at: now.into(),
        };
        let own = [
            fact("section", section.name(), "has_section", section.name()),
            fact("status", status.name(), "has_status", status.name()),
        ];
        let decisions = self.decisions.iter().map(|decision| Fact {
            weight: 0.9,
            source: format!("decision:{}", decision.id),
            ..fact("decision", &decision.id, "decides", &decision.decision)
        });
        let relationships = self.relationships.iter().map(|link| Fact {
            subject: format!("entry:{}", link.source_entry_id),
            weight: 0.8,
            source: format!("relationship:{}", link.id),
            ..fact("relationship", &link.id, link.relationship_type.name(), &format!("entry:{}", link.target_entry_id))
        });
        own.into_iter().chain(decisions).chain(relationships).collect()
    }

    fn decision_texts(&self) -> impl Iterator<Item = &String> {
        self.decisions.iter().map(|decision| &decision.decision)
    }

    fn relation(&self, link: &Relationship) -> String {
        let kind = link.relationship_type.name();
        if link.source_entry_id == self.entry.id {
            format!("{kind}:{}", link.target_entry_id)
        } else {
            format!("<-{kind}:{}", link.source_entry_id)
        }
    }
}

/// `text` on one line, in at most `max` characters.
fn clip(text: &str, max: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    base::error::clip(&spaced.skip(1).take(max + 1).collect::<String>(), max).into_owned()
}

fn keywords<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<String> {
    let composed = |text: String| if text.is_ascii() { text } else { text.nfc().collect() };
    let texts: Vec<String> = texts.map(|text| composed(text.to_lowercase())).collect();
    let runs = texts.iter().flat_map(|text| text.split(|c| !is_letter_or_digit(c) && !matches!(c, '_' | ':' | '-')));
    let mut counts = HashMap::<&str, usize>::with_capacity(128);
    for run in runs {
        let shortest = if run.contains(is_unspaced) { 2 } else { 3 };
        if run.chars().nth(shortest - 1).is_some() && !STOP_WORDS.contains(&run) {
            *counts.entry(run).or_default() += 1;
        }
    }
    let alphabetical = |run| if str::is_ascii(run) { Cow::Borrowed(run) } else { fold(run).into() };
    let mut ranked: Vec<_> = counts.into_iter().map(|(run, count)| (Reverse(count), alphabetical(run), run)).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(KEYWORDS).map(|(.., run)| run.to_owned()).collect()
}
