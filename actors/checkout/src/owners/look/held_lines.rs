//! What a file would be without one holder's lines.

use std::path::Path;
use std::sync::Arc;

use base::Result;
use base::text::Version;

use super::context::Look;
use crate::journal::{Holder, Owners, Ownership, Party};
use crate::node::Node;
use crate::owners::lines::{Fate, State, share};
use crate::owners::reading::is_withheld;

/// One holder's part in a file, as the steps from `now` back towards HEAD.
pub struct HeldLines {
    pub now: State,
    /// Without the lines that are the holder's alone, and that nobody else's depend on.
    pub without_own: State,
    /// Without the rest of its lines too. Where those cannot be told apart, that is HEAD's file.
    pub without_any: State,
    /// The holder as the file's owners have it, which for `outside` tells whose lines they likely are.
    pub parties: Owners,
    pub others: Owners,
    /// Outside a repository, the lines that were replaced are not known.
    pub has_base: bool,
}

impl Look<'_> {
    /// As last recorded.
    pub fn held_lines(&mut self, path: &Path, holder: &Holder) -> Result<HeldLines> {
        let known = self.known(path)?.unwrap_or_default();
        let is_holder = |party: &Party| party.agent_id().and(party.doer_name()) == holder.name();
        let (parties, others): (Owners, Owners) = known.ownership.parties().into_iter().cloned().partition(is_holder);
        let now = self.state_of(known.node, path)?;
        let baseline = known.top.as_ref().map(|top| self.baseline(top)).transpose()?.flatten();
        let has_base = baseline.is_some();
        let base = baseline.as_ref().map_or_default(|baseline| {
            baseline.base(baseline.entry(baseline.recorded, path), path, &now, is_withheld(self.door, path)).state
        });
        let [without_own, without_any] = if others.is_empty() && has_base {
            [base.clone(), base]
        } else if has_base && base.node.is_none() && self.creator(path)?.as_deref() == holder.name() {
            // What others have added to its new file makes no sense alone.
            [now.clone(), base]
        } else {
            // In a file that another has moved, the lines that the holder replaced are those of the old path.
            let moved = known.ownership.moved.as_ref().zip(baseline.as_ref());
            let before_move = moved
                .and_then(|(moved, baseline)| Some((self.base_before_move(moved, baseline, &now)?, &moved.ownership)));
            let (base, ownership) = before_move.unwrap_or((base, &known.ownership));
            let without = |goes: &dyn Fn(&Owners) -> bool| without(&base, &now, ownership, goes);
            let own = without(&|owners| owners.iter().all(is_holder)).unwrap_or_else(|| now.clone());
            [own, without(&|owners| owners.iter().any(is_holder)).unwrap_or_else(|| base.clone())]
        };
        Ok(HeldLines { now, without_own, without_any, parties, others, has_base })
    }
}

/// The file less the changes of some owners, unless the rest depends on them.
fn without(base: &State, file: &State, ownership: &Ownership, goes: &dyn Fn(&Owners) -> bool) -> Option<State> {
    // A share drops the changes that have no owner, such as a formatter's. Here they stay, as if nobody's were somebody's.
    let nobody = Owners::from([Party::Agent { id: base::author::AgentId::random(), name: String::new() }]);
    let mut ownership = Ownership { claims: ownership.claims.clone(), ..Ownership::default() };
    ownership.claims.iter_mut().filter(|claim| claim.owners.is_empty()).for_each(|claim| claim.owners = nobody.clone());
    let fate = |owners: &Owners| if goes(owners) { Fate::Left } else { Fate::Taken };
    let content = share(base, file, &ownership, fate).ok()?.content;
    Some(State::new(Node { version: Version::of(&content), ..file.node? }, Some(Arc::new(content))))
}
