//! What a look works with, and the part that replaying and examining share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use base::Result;
use base::ignore_rules::IgnoreRules;
use base::origin::Origin;
use base::repository::top_above;
use base::stamps::Stamp;
use base::text::merge::merge_back;
use tokio_util::sync::CancellationToken;

use crate::door::Door;
use crate::git::{Repositories, Requester};
use crate::journal::{Claim, Content, Journal, KnownFile, KnownRepository, LostLines, Ownership};
use crate::node::Node;
use crate::owners::baseline::{Base, Baseline, MAX_CONTENT_BYTES};
use crate::owners::commands::Running;
use crate::owners::lines::{Followed, Maker, Passage, State, follow};
use crate::owners::reading::{is_withheld, read};
use crate::owners::report::{Report, Trail};
use crate::owners::telling::Teller;

/// What a look holds in memory before it stores it.
const BATCH_BYTES: usize = 32 << 20;
const BATCH_FILES: usize = 2000;
/// What a look copies before it leaves committed files to git.
const COPIED_BYTES: usize = 16 << 20;

/// Under whose settings and variables the disk and git are read.
#[derive(Clone)]
pub struct Observer {
    pub door: Door,
    pub origin: Arc<Origin>,
}

pub struct Look<'a> {
    pub(super) journal: &'a Journal,
    pub(super) door: &'a Door,
    pub(super) origin: &'a Arc<Origin>,
    cached: &'a Repositories,
    pub(super) running: Running,
    trail: &'a mut Trail,
    pub(super) report: Report,
    pub(super) repositories: Vec<KnownRepository>,
    pub(super) baselines: HashMap<PathBuf, Option<Rc<Baseline<'a>>>>,
    /// By folder.
    tops: HashMap<PathBuf, Option<Rc<Path>>>,
    rules: IgnoreRules,
    /// In all, and since the last storing.
    pub(super) bytes_kept: usize,
    bytes_in_batch: usize,
}

impl<'a> Look<'a> {
    pub fn new(
        journal: &'a Journal,
        Observer { door, origin }: &'a Observer,
        (cached, rules): (&'a Repositories, &IgnoreRules),
        running: Running,
        trail: &'a mut Trail,
    ) -> Result<Self> {
        trail.keep_to(&running);
        Ok(Self {
            repositories: journal.known_repositories()?,
            report: Report::default(),
            baselines: HashMap::new(),
            tops: HashMap::new(),
            rules: rules.afresh(),
            bytes_kept: 0,
            bytes_in_batch: 0,
            journal,
            door,
            origin,
            cached,
            running,
            trail,
        })
    }

    pub(super) fn teller(&self) -> Teller<'a> {
        Teller { journal: self.journal, door: self.door }
    }

    pub fn store(&mut self) -> Result<()> {
        self.bytes_in_batch = 0;
        self.report.store(&self.teller(), self.trail)
    }

    pub(super) fn store_if_large(&mut self) -> Result<()> {
        if self.report.findings.files.len() >= BATCH_FILES || self.bytes_in_batch >= BATCH_BYTES {
            self.store()
        } else {
            Ok(())
        }
    }

    pub(super) fn top_above(&mut self, file: &Path) -> Option<Rc<Path>> {
        let folder = file.parent()?;
        if !self.tops.contains_key(folder) {
            self.tops.insert(folder.into(), top_above(file).map(Rc::from));
        }
        self.tops[folder].clone()
    }

    /// `None` where git refuses a repository that it has never accepted, whose files then count as in none.
    pub(super) fn baseline(&mut self, top: &Path) -> Result<Option<Rc<Baseline<'a>>>> {
        if let Some(baseline) = self.baselines.get(top) {
            return Ok(baseline.clone());
        }
        let known = self.repositories.iter().find(|known| known.top == top);
        let requester =
            Requester { door: self.door.clone(), origin: self.origin.clone(), cancel: CancellationToken::new() };
        let baseline = match self
            .cached
            .at(top, self.origin)
            .view(requester)
            .and_then(|view| Baseline::of(view, known, self.journal))
        {
            Err(_) if known.is_none() => None,
            baseline => Some(Rc::new(baseline?)),
        };
        let new = baseline.as_ref().filter(|baseline| baseline.is_new);
        self.report.findings.heads.extend(new.map(|new| (top.into(), new.head)));
        Ok(self.baselines.entry(top.into()).or_insert(baseline).clone())
    }

    pub(super) fn known(&self, path: &Path) -> Result<Option<KnownFile>> {
        self.report
            .findings
            .files
            .get(path)
            .cloned()
            .map_or_else(|| self.journal.known_file(path), |file| Ok(Some(file)))
    }

    pub(super) fn is_ignored(&self, path: &Path) -> bool {
        self.rules.ignores(path, false)
    }

    /// A past state of a file. A move keeps no copy, so its content may be on the disk alone.
    pub(super) fn state_of(&self, node: Option<Node>, path: &Path) -> Result<State> {
        let Some(node) = node else { return Ok(State::default()) };
        if is_withheld(self.door, path) {
            return Ok(State::new(node, None));
        }
        let in_batch = || {
            self.report.findings.contents.iter().rev().find_map(|(version, content)| match content {
                Content::Copy(bytes, _) if *version == node.version => Some(bytes.clone()),
                _ => None,
            })
        };
        let on_disk = || Some(read(self.door, path, true).state).filter(|now| now.node == Some(node))?.content;
        let content = self.journal.content(node.version)?.or_else(in_batch).or_else(on_disk);
        Ok(State::new(node, content.filter(|content| content.len() as u64 <= MAX_CONTENT_BYTES)))
    }

    pub(super) fn keep(&mut self, state: &State, like: &State) {
        let Some((node, bytes)) = state.node.zip(state.content.clone()) else { return };
        self.bytes_kept += bytes.len();
        self.bytes_in_batch += bytes.len();
        self.report.findings.contents.push((node.version, Content::Copy(bytes, like.node.map(|node| node.version))));
    }

    /// For a committed file that was deleted or moved. Git can prune a blob once history is rewritten, so only what is
    /// too much to copy is left to it.
    pub(super) fn keep_committed(&mut self, base: &Base, baseline: &Baseline) {
        match base.state.node.zip(base.blob).filter(|_| self.bytes_kept > COPIED_BYTES) {
            Some((node, blob)) => {
                self.report.findings.contents.push((node.version, Content::Blob(baseline.top().into(), blob)))
            }
            None => self.keep(&base.state, &State::default()),
        }
    }

    /// Follows the owners through a passage, and notes the file's new row.
    pub(super) fn advance(
        &mut self,
        path: &Path,
        baseline: Option<&Baseline>,
        passage: &Passage,
        maker: &Maker,
        stamp: Option<Stamp>,
    ) -> Result<Followed> {
        let mut followed = follow(passage, maker);
        baseline.inspect(|baseline| self.follow_move(path, baseline, passage, maker, &mut followed));
        if followed.ownership.lost_runs() < passage.ownership.lost_runs() {
            self.note_recovered(path, passage.after, &followed.ownership)?;
        }
        let file = KnownFile {
            top: baseline.map(|baseline| baseline.top().into()),
            node: passage.after.node,
            stamp,
            differs: passage.after.node != passage.new_base.node,
            ownership: followed.ownership.clone(),
        };
        self.report.findings.files.insert(path.into(), file);
        Ok(followed)
    }

    /// Closes the losses whose lines the file has again. Those of an older one may never come back.
    fn note_recovered(&mut self, path: &Path, file: &State, ownership: &Ownership) -> Result<()> {
        for (loss, LostLines { with, without, .. }) in self.journal.open_losses_at(path)? {
            let [with, without] = [self.state_of(with, path)?, self.state_of(without, path)?];
            let is_back = match (&without.content, &with.content, &file.content) {
                _ if ownership.lost_runs() == 0 || with.node == file.node => true,
                (Some(without), Some(with), Some(now)) => {
                    merge_back(without, with, now).is_ok_and(|back| back == **now)
                }
                _ => false,
            };
            self.report.findings.recovered.extend(is_back.then(|| (loss, path.into())));
        }
        Ok(())
    }
}

/// Outside a repository there is no base, and what a file held when it was first seen is nobody's.
pub(super) fn unowned(state: &State) -> Ownership {
    let claim = Claim { added: std::iter::once(0..state.lines().len()).collect(), ..Claim::default() };
    Ownership { claims: vec![claim], ..Ownership::default() }
}
