//! A diff as a reply: without the content of secret files, and within the budget.

use base::budget::{fit_items, fit_text, json_chars};
use schemars::JsonSchema;
use serde::Serialize;

use super::FilePatch;
use crate::git::view::View;

/// Room for the keys.
const ENVELOPE: usize = 80;

#[derive(Default, Serialize, JsonSchema)]
pub struct GitDiff {
    pub files: Vec<String>,
    pub patch: String,
    /// Files whose patches did not fit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omitted: Vec<String>,
    /// Secret files, whose patches are never shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

impl GitDiff {
    pub fn of(view: &View, patches: Vec<FilePatch>, budget: usize) -> Self {
        let mut diff = Self::default();
        let mut open = Vec::new();
        for FilePatch { path, from, text } in patches {
            let name = view.show(&path);
            if view.is_secret(&path) || from.is_some_and(|from| view.is_secret(&from)) {
                diff.withheld.push(name.clone());
            } else {
                open.push((name.clone(), text));
            }
            diff.files.push(name);
        }
        if !diff.withheld.is_empty() {
            view.call.notice("The patches of secret files (tools.fs.secrets) are left out; `withheld` names them.");
        }
        diff.truncated = fit_items(&mut diff.withheld, budget / 4);
        let mut room = budget.saturating_sub(ENVELOPE + json_chars(&diff.withheld));
        diff.truncated |= fit_items(&mut diff.files, room);
        room = room.saturating_sub(json_chars(&diff.files));
        // Every file costs its place in `omitted` until its patch is in.
        let mut used: usize = open.iter().map(|(name, _)| json_chars(name) + 1).sum();
        for (name, text) in open {
            let with_it = text.as_ref().map(|text| used + json_chars(text) - json_chars(&name) - 3);
            match text.zip(with_it) {
                Some((text, with_it)) if with_it <= room => {
                    diff.patch.push_str(&text);
                    used = with_it;
                }
                _ => diff.omitted.push(name),
            }
        }
        diff.truncated |= !diff.omitted.is_empty();
        if used > room {
            fit_items(&mut diff.omitted, room);
        }
        diff
    }

    /// With the table of `git diff --stat` as its patch.
    pub fn of_stat(view: &View, patches: &[FilePatch], stat: &str, budget: usize) -> Self {
        let mut files = patches.iter().map(|patch| view.show(&patch.path)).collect();
        let lacks_files = fit_items(&mut files, budget.saturating_sub(ENVELOPE));
        let fitting = fit_text(stat, budget.saturating_sub(ENVELOPE + json_chars(&files)));
        let patch = &fitting[..fitting.rfind('\n').map_or(0, |end| end + 1)];
        Self { files, patch: patch.into(), truncated: lacks_files || patch.len() < stat.len(), ..Self::default() }
    }
}

/// Keeps patches while they may still fit, so that memory follows the budget and not the diff.
pub struct Room(pub usize);

impl Room {
    /// The shortest patch, that of a changed mode, is about this long.
    const LEAST: usize = 50;

    pub fn is_spent(&self) -> bool {
        self.0 < Self::LEAST
    }

    /// Whether a patch of this many bytes may fit, at up to four bytes a character.
    pub fn may_hold(&self, bytes: usize) -> bool {
        bytes / 4 <= self.0
    }

    pub fn keep(&mut self, patch: &[u8]) -> Option<String> {
        let text = self.may_hold(patch.len()).then(|| String::from_utf8_lossy(patch))?;
        self.0 = self.0.checked_sub(json_chars(&text) - 2)?;
        Some(text.into_owned())
    }
}
