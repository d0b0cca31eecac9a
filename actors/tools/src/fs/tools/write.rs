//! `fs_write`.

use std::path::PathBuf;

use base::settings::Gate;
use base::text::{Version, check_not_lossy, check_not_mixed, encode, encoding_named, encoding_of, is_utf16};
use base::work::Work;
use base::{Error, Result};
use encoding_rs::Encoding;
use runtime::Call;
use runtime::tool::{Effect, Plan, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fs::change::{self, Draft, Operation, cannot_write};
use crate::fs::journal::{Action, ChangeId};
use crate::fs::node::Node;
use crate::fs::unseen::{Fate, check_expected};
use crate::fs::{Access, FsActor};

const MAX_CONTENT_BYTES: usize = 10 << 20;

/// Create or replace a file. Refused if it would lose changes that you have not read.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Write {
    pub path: String,
    pub content: String,
    #[serde(default)]
    pub append: bool,
    pub expected_version: Option<String>,
    pub encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub path: String,
    bytes_written: usize,
    version: String,
    change_id: Option<String>,
}

impl Tool for Write {
    const NAME: &str = "fs_write";
    const EFFECT: Effect = Effect::Gated(Gate::Files);
    type Owner = FsActor;
    type Reply = Written;

    fn plan(&self, actor: &mut FsActor, call: Call) -> Result<Work<Plan<Written>>> {
        Ok(change::plan(self, actor.access(call)))
    }

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Written>> {
        Ok(change::run(self, actor.access(call)))
    }
}

impl Operation for Write {
    type Reply = Written;

    fn target(&self) -> String {
        self.path.clone()
    }

    fn subjects(&self, access: &Access) -> Result<Vec<PathBuf>> {
        Ok(vec![access.door.enter(&self.path)?.real])
    }

    fn draft(&self, access: &Access) -> Result<Draft> {
        if self.content.len() > MAX_CONTENT_BYTES {
            return Err(Error::invalid(format!(
                "`content` is too large: {} bytes, over the limit of 10 MB",
                self.content.len()
            ))
            .hint("Write it in parts, with `append`."));
        }
        let named = encoding_named(self.encoding.as_deref())?;
        let place = access.door.enter(&self.path)?;
        let adds_to_secret = self.append && place.is_env_file() && place.is_secret();
        if adds_to_secret { place.check_unprotected() } else { place.check_changeable() }?;
        if self.path.ends_with('/') || place.metadata().is_some_and(|metadata| !metadata.is_file()) {
            return Err(cannot_write(&access.door, place.entry(), "it is a directory, FIFO, socket or device"));
        }

        let old = place.load()?;
        let (node, old_bytes) = old.as_ref().map_or((None, &[][..]), |(node, bytes)| (Some(*node), bytes));
        let version = |node: Node| {
            if adds_to_secret { Version::of_secret(old_bytes.len() as u64) } else { node.version }
        };
        match (&self.expected_version, node) {
            (Some(expected), _) => check_expected(&place, expected, node.map(version))?,
            (None, Some(node)) if !self.append => access.check_seen(&place, node, Fate::Rewritten)?,
            (None, None) => access.notice_if_taken_away(&place)?,
            _ => {}
        }
        let content = match self.append && !old_bytes.is_empty() {
            true => self.appended(old_bytes, named, adds_to_secret)?,
            false => access
                .door
                .hidden(place.path(), old_bytes)
                .restore(self.replacing(old_bytes, named)?, &place.shown())?,
        };

        let mut draft = Draft::new(if self.append { Action::Append } else { Action::Write }, place.path());
        draft.secret_addition = adds_to_secret.then(|| self.content.clone());
        if old.is_none() {
            draft.make_folders(&access.door, place.path().parent())?;
        }
        draft.put(&place, old, content)?;
        Ok(draft)
    }

    fn reply(self, _: &Access, draft: &Draft, id: Option<ChangeId>) -> Written {
        let sizes = draft.steps.last().map(|step| [step.before, step.after].map(|node| draft.content(node).len()));
        let [before, after] = sizes.unwrap_or_default();
        Written {
            path: draft.path.to_string_lossy().into(),
            bytes_written: if self.append { after - before } else { after },
            version: draft.version().to_string(),
            change_id: id.map(|id| id.to_string()),
        }
    }
}

impl Write {
    fn appended(&self, old: &[u8], named: &'static Encoding, is_secret: bool) -> Result<Vec<u8>> {
        check_not_mixed(&self.content, old, self.encoding.as_deref())?;
        let encoding = encoding_of(old, named).0;
        // The agent cannot see whether a secret's last line is ended, and would spoil its value.
        let is_open = is_secret && !self.content.starts_with(['\n', '\r']) && !named.decode(old).0.ends_with('\n');
        Ok([old, &encode(if is_open { "\n" } else { "" }, encoding)?, &encode(&self.content, encoding)?].concat())
    }

    /// A file that is read and written back keeps its BOM, unless an encoding is named. New UTF-16 gets one.
    fn replacing(&self, old: &[u8], named: &'static Encoding) -> Result<Vec<u8>> {
        check_not_lossy(&self.content, old, named)?;
        let marked = Encoding::for_bom(old).map(|(marked, _)| marked);
        let encoding = marked.filter(|_| self.encoding.is_none()).unwrap_or(named);
        let needs_bom = match marked {
            _ if self.encoding.is_none() => marked.is_some(),
            Some(_) => is_utf16(encoding),
            None => is_utf16(encoding) && !old.contains(&0),
        };
        let bom = if needs_bom && !self.content.starts_with('\u{FEFF}') { "\u{FEFF}" } else { "" };
        Ok([encode(bom, encoding)?, encode(&self.content, encoding)?].concat())
    }
}
