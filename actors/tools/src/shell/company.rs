//! Telling an agent whose run has failed that the checkout held other agents' unfinished work.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::Result;
use base::author::AgentId;
use base::work::Work;
use checkout::journal::Party;
use checkout::naming::list;
use runtime::Call;

use crate::door::door_of;
use crate::fs;

/// The files in which each agent had uncommitted lines when a run failed.
#[derive(Default)]
pub struct Company {
    files: BTreeMap<(AgentId, String), BTreeSet<PathBuf>>,
    /// A command line often fails for reasons of its own, as a search with no hit does.
    is_raw: bool,
}

impl Company {
    pub async fn find(call: &Call, is_raw: bool) -> Result<Self> {
        let journal = fs::access_for(call).await?.journal;
        let mut company = Self { is_raw, ..Self::default() };
        for holding in Work::blocking(move || journal.agents_holdings()).await? {
            for party in holding.owners {
                if let Party::Agent { id, name } = party {
                    company.files.entry((id, name)).or_default().insert(holding.path.clone());
                }
            }
        }
        Ok(company)
    }

    /// For the calling agent. A raw line is told only if its `output` names one of the files.
    pub fn notice(&self, call: &Call, output: [&str; 2]) -> Option<String> {
        let (door, caller) = (door_of(call), &call.agent.id);
        let is_named = |file: &Path| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            output.iter().any(|text| text.contains(&*name))
        };
        let (mut works, mut is_relevant) = (Vec::new(), !self.is_raw);
        for ((_, name), files) in
            self.files.iter().filter(|((id, _), _)| !caller.is_within(id) && !id.is_within(caller))
        {
            let mut files = Vec::from_iter(files.iter().filter(|file| door.admits(file)));
            files.sort_by_cached_key(|file| !is_named(file));
            if let Some(first) = files.first() {
                is_relevant |= is_named(first);
                works.push(format!("`{name}` in {}", list(files.iter().map(|file| door.show(file)).collect())));
            }
        }
        (is_relevant && !works.is_empty()).then(|| {
            format!(
                "This run also saw uncommitted work of {}. With `mine: true` it runs without that.",
                works.join("; ")
            )
        })
    }
}
