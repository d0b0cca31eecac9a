//! What a merge would bring, for whoever approves it.

use base::Result;
use base::error::clip;
use git2::Oid;

use super::tip::merge_base;
use crate::commit::patches;
use crate::git::{View, stored};

/// The commits that `from` has and `into` lacks, and their patch. `budget` is in characters.
pub fn preview(view: &View, into: Oid, from: Oid, budget: usize) -> Result<String> {
    let base = merge_base(view, [into, from])?;
    let commits = view.git(&["rev-list", "--oneline", &format!("{into}..{from}"), "--"]).line()?;
    let files = stored::differences(view, [Some(base), Some(from)])?.len();
    Ok(format!("{}\n\n{}", clip(&commits, budget / 4), patches(view, [base, from], files, budget * 3 / 4)?))
}
