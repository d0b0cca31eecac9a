//! A diff as a reply: without the content of secret files, and within the budget.

use base::budget::{fit_items, fit_text, json_chars, room_beside};
use checkout::git::{FilePatch, View};
use runtime::Call;
use schemars::JsonSchema;
use serde::Serialize;

use crate::plain;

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
    /// Without the lines that name blobs, which cost many tokens and say nothing to a reader.
    pub fn text(self) -> String {
        let patch = self.patch.split_inclusive('\n').filter(|line| !line.starts_with("index "));
        patch.collect::<String>() + &plain::listed("omitted", self.omitted) + &plain::listed("withheld", self.withheld)
    }

    /// What is left of `budget` beside the keys.
    fn room(budget: usize) -> usize {
        let (omitted, withheld) = (vec![String::new()], vec![String::new()]);
        room_beside(&Self { omitted, withheld, truncated: true, ..Self::default() }, budget)
    }

    pub fn of(view: &View, patches: Vec<FilePatch>, budget: usize, call: &Call) -> Self {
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
            call.notice("The patches of secret files (tools.fs.secrets) are left out; `withheld` names them.");
        }
        diff.truncated = fit_items(&mut diff.withheld, budget / 4);
        let mut room = Self::room(budget).saturating_sub(json_chars(&diff.withheld));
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
        let lacks_files = fit_items(&mut files, Self::room(budget));
        let fitting = fit_text(stat, Self::room(budget).saturating_sub(json_chars(&files)));
        let patch = &fitting[..fitting.rfind('\n').map_or(0, |end| end + 1)];
        Self { files, patch: patch.into(), truncated: lacks_files || patch.len() < stat.len(), ..Self::default() }
    }
}
