//! The notices that tell agents what has become of their lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::inbox::{Inbox, Notice};

use crate::door::Door;
use crate::git::stash::Shelf;
use crate::journal::{ChangeId, Journal, LostLines, Party};

/// What the inbox key of each notice about the reader's own lost lines starts with.
pub const LOSS_NOTICE: &str = "loss-";
/// The same for lines that others have lost while the reader's command ran.
const HARM_NOTICE: &str = "harm-";

/// Each agent's files.
pub type FilesByAgent = BTreeMap<AgentId, BTreeSet<PathBuf>>;
pub type FilesByParty = BTreeMap<Party, BTreeSet<PathBuf>>;

pub struct Teller<'a> {
    pub journal: &'a Journal,
    pub door: &'a Door,
}

impl Teller<'_> {
    /// Tells of the losses whose lines are still missing and that are `due`.
    pub fn tell_losses(
        &self,
        is_due: impl Fn(ChangeId, &[&LostLines]) -> bool,
        shelf_of: impl Fn(&LostLines) -> Option<Shelf>,
    ) -> Result<()> {
        for loss in self.journal.untold_losses()?.chunk_by(|a, b| a.0 == b.0) {
            let (id, files) = (loss[0].0, Vec::from_iter(loss.iter().map(|(_, lost)| lost)));
            if is_due(id, &files) {
                // A deleted file has no content to know it by.
                let shelf = files.iter().find(|lost| lost.with.is_some()).and_then(|lost| shelf_of(lost));
                self.tell_loss(id, &files, shelf)?;
                self.journal.mark_told(id)?;
            }
        }
        Ok(())
    }

    fn tell_loss(&self, id: ChangeId, files: &[&LostLines], shelf: Option<Shelf>) -> Result<()> {
        let when = match self.journal.change(id)?.cause {
            Some(cause) => format!("while {cause} ran"),
            None => "from outside, as by an editor or by git in a terminal".into(),
        };
        let is_kept = |lost: &&LostLines| {
            lost.with.is_none_or(|node| self.journal.content(node.version).is_ok_and(|kept| kept.is_some()))
        };
        let undo = format!(r#"fs_undo {{"changeId": "{id}"}} brings them back"#);
        // Git refuses to apply a stash over lines that are back already.
        let early = format!("If you cannot wait, {undo} now, though git then cannot apply the stash.");
        let way_back = match shelf {
            Some(Shelf::Stash) => format!("They are in git's stash, and come back when it is popped. {early}"),
            Some(Shelf::Autostash) => format!("They are stashed until the rebase or merge ends. {early}"),
            None if files.iter().any(is_kept) => format!("{undo}."),
            None => "The journal keeps no copy of a secret or very large file.".into(),
        };
        let closing = format!(" were taken away {when}. {way_back}");
        let (mut victims, mut suspects, mut names) =
            (FilesByAgent::new(), FilesByAgent::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for LostLines { path, concerned, .. } in files {
            for victim in &concerned.victims {
                victim
                    .agent_id()
                    .inspect(|agent| _ = victims.entry((*agent).clone()).or_default().insert(path.clone()));
                for suspect in concerned.suspects.iter().filter(|suspect| victim.agent_id() != Some(suspect)) {
                    suspects.entry(suspect.clone()).or_default().insert(path.clone());
                    names.entry(suspect).or_default().insert(victim.described());
                }
            }
        }
        self.post(&victims, &format!("{LOSS_NOTICE}{id}"), |_| "Your uncommitted lines in ".into(), &closing);
        let closing = match shelf {
            Some(Shelf::Stash) => format!(" were stashed {when}. `git stash pop` brings them back."),
            Some(Shelf::Autostash) => return Ok(()),
            None => closing,
        };
        let whose = |suspect: &AgentId| Vec::from_iter(names[suspect].iter().cloned()).join(" and ");
        self.post(
            &suspects,
            &format!("{HARM_NOTICE}{id}"),
            |suspect| format!("Uncommitted lines of {} in ", whose(suspect)),
            &closing,
        );
        Ok(())
    }

    /// Lines that are back need no notice.
    pub fn withdraw_losses_at(&self, path: &Path) -> Result<()> {
        for (id, lost) in self.journal.closed_losses_at(path)? {
            for victim in lost.concerned.victims.iter().filter_map(Party::agent_id) {
                Inbox::of(&self.door.workspace, victim).withdraw(&format!("{LOSS_NOTICE}{id}"));
            }
            for suspect in &lost.concerned.suspects {
                Inbox::of(&self.door.workspace, suspect).withdraw(&format!("{HARM_NOTICE}{id}"));
            }
        }
        Ok(())
    }

    /// `cause` names the commands that ran meanwhile.
    pub fn tell_committed(&self, owners: &FilesByAgent, commit: git2::Oid, cause: Option<String>) {
        let by = cause.map_or("by someone outside".into(), |cause| format!("while {cause} ran"));
        let closing = format!(" were committed {by}. HEAD is now {:.12}.", commit.to_string());
        self.post(owners, &format!("commit-{commit}"), |_| "Your lines in ".into(), &closing);
    }

    pub fn tell_undone(&self, owners: &FilesByAgent, undo: ChangeId, by: &str) {
        let closing = format!(r#" were undone by `{by}`. fs_undo {{"changeId": "{undo}"}} brings them back."#);
        self.post(owners, &format!("undo-{undo}"), |_| "Your uncommitted lines in ".into(), &closing);
    }

    /// A substitution changes lines that its maker has never seen.
    pub fn tell_swept(&self, owners: &FilesByParty, change: ChangeId, maker: &Party) {
        let way_back = format!(r#" fs_undo {{"changeId": "{change}"}} takes all of it back."#);
        let agents = owners.iter().filter_map(|(owner, files)| Some((owner.agent_id()?.clone(), files.clone())));
        let closing = format!(" were changed by an fs_replace of {}.{way_back}", maker.described());
        self.post(&agents.collect(), &format!("swept-{change}"), |_| "Your uncommitted lines in ".into(), &closing);
        let whose = Vec::from_iter(owners.keys().map(Party::described)).join(" and ");
        let files = maker.agent_id().map(|id| (id.clone(), owners.values().flatten().cloned().collect()));
        let opening = |_: &AgentId| format!("It also changed uncommitted lines of {whose} in ");
        self.post(&files.into_iter().collect(), &format!("sweep-{change}"), opening, ".");
    }

    fn post(&self, readers: &FilesByAgent, key: &str, opening: impl Fn(&AgentId) -> String, closing: &str) {
        for (agent, files) in readers {
            let notice = Notice::about(opening(agent), files.iter().map(PathBuf::as_path), closing.into());
            Inbox::of(&self.door.workspace, agent).post(key, &notice);
            self.journal.announce();
        }
    }
}
