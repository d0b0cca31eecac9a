//! Servers of the same checkout that keep their state elsewhere, as another Unix user's does.
//!
//! They share no journal with this one, so neither side's leases bind the other. All that can be done is to say so.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base::home::path_key;
use base::settings::Workspace;
use base::work::Work;
use parking_lot::Mutex;

use crate::marker::{self, Holder, Marker};

/// Calls within this time of a look share its result.
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Rivals {
    /// What the markers of all servers of the checkout start with.
    checkout: String,
    /// The subject of the markers of those that share our journal.
    ours: String,
    /// Placed by the first call, which keeps it out of the start.
    marker: Mutex<Option<Marker>>,
    last_look: Mutex<Option<(Instant, Option<Arc<str>>)>>,
}

impl Rivals {
    /// `None` for a server that reaches no files.
    pub fn of(workspace: &Workspace) -> Option<Arc<Self>> {
        if !workspace.is_project && workspace.projects.iter().all(|project| project.files.directories.is_empty()) {
            return None;
        }
        // The folder is named after the checkout, under whichever home.
        let checkout = format!("checkout-{}-", Path::new(workspace.state_dir.file_name()?).display());
        let ours = format!("{checkout}{}", path_key(workspace.home.path()));
        Some(Arc::new(Self { checkout, ours, marker: Mutex::default(), last_look: Mutex::default() }))
    }

    pub fn leave(&self) {
        self.marker.lock().take();
    }

    /// Whether another process serves the checkout, with our journal or not. It blocks.
    pub fn is_served_elsewhere(&self) -> bool {
        !marker::holders(&self.checkout).is_empty()
    }

    /// What to tell of them, if there are any.
    pub async fn warning(self: &Arc<Self>) -> Option<Arc<str>> {
        let recent = self.last_look.lock().clone().filter(|(when, _)| when.elapsed() < LOOK_EVERY);
        if let Some((_, warning)) = recent {
            return warning;
        }
        let rivals = self.clone();
        Work::blocking(move || Ok(rivals.look())).await.ok().flatten()
    }

    fn look(&self) -> Option<Arc<str>> {
        let mut own = self.marker.lock();
        if !own.as_ref().is_some_and(Marker::is_in_place) {
            // Dropped later, the old one would remove the new one's file.
            own.take();
            *own = Marker::place(&self.ours, "");
        }
        let is_rival = |holder: &Holder| holder.subject != self.ours || !holder.is_this_user();
        let rival = marker::holders(&self.checkout).into_iter().filter(is_rival).min_by_key(|holder| holder.uid);
        let warning = rival.map(|rival| Arc::from(describe(&rival)));
        let before = self.last_look.lock().replace((Instant::now(), warning.clone())).and_then(|(_, known)| known);
        if let Some(news) = warning.as_ref().filter(|_| warning != before) {
            tracing::warn!("{news}");
        }
        warning
    }
}

fn describe(rival: &Holder) -> String {
    let (who, remedy) = if rival.is_this_user() {
        ("A server with another BETTER_MCP_HOME".into(), "Give all agents the same BETTER_MCP_HOME")
    } else {
        (format!("Another Unix user (uid {})", rival.uid), "Give each user a clone or worktree of their own")
    };
    format!(
        "{who} works on this checkout too. Leases and authorship do not reach across: its agents can change files \
         that you lease, and their changes count as outside ones. {remedy}."
    )
}
