//! What a server knows of a copy's contents, by which it brings the copy up to date without comparing every file.

use std::fs;
use std::path::Path;

use base::author::AgentId;
use base::error::Context;
use base::notices::Notices;
use base::{ErrorKind, Result};

use super::changes::ChangeFinder;
use super::files::{Paths, remove};
use super::furnishings::Furnishings;
use super::ignored::Ignored;
use super::site::{Site, Wanted};
use super::tracked::Tracked;

pub struct Contents {
    pub tracked: Tracked,
    pub furnishings: Furnishings,
    /// `None` until the copy is lent, and once it has lost track.
    in_copy: Option<ChangeFinder>,
    /// Whose runs the copy's outputs are.
    author: Option<AgentId>,
}

impl Contents {
    /// Makes the folder hold what is wanted, whatever it holds now.
    pub fn provide(
        known: Option<Self>,
        site: &Site,
        wanted: &Wanted,
        author: Option<&AgentId>,
        notices: &Notices,
    ) -> Result<Self> {
        // The index is written last, so without it the copy was never finished.
        if site.index().exists() {
            let updated = match known {
                Some(known) => known.update(site, wanted, author, notices),
                None => Self::make(site, wanted, author, notices),
            };
            match updated {
                Err(error) if error.kind != ErrorKind::Cancelled => tracing::info!("A copy is made anew: {error}"),
                updated => return updated,
            }
        }
        remove(&site.top)
            .and_then(|()| fs::create_dir_all(&site.top))
            .context(format_args!("Cannot make {}", site.top.display()))?;
        // What is left of a failed copy is of no use, and may be what has filled the disk.
        Self::make(site, wanted, author, notices).inspect_err(|_| _ = remove(&site.top))
    }

    fn make(site: &Site, wanted: &Wanted, author: Option<&AgentId>, notices: &Notices) -> Result<Self> {
        Self::furnish(Tracked::make(site, wanted, notices)?, site, author, notices)
    }

    fn furnish(tracked: Tracked, site: &Site, author: Option<&AgentId>, notices: &Notices) -> Result<Self> {
        let furnishings = Furnishings::make(site, &tracked, notices)?;
        Ok(Self { tracked, furnishings, in_copy: None, author: author.cloned() })
    }

    fn update(mut self, site: &Site, wanted: &Wanted, author: Option<&AgentId>, notices: &Notices) -> Result<Self> {
        let Some(touched) = self.touched(site) else { return Self::make(site, wanted, author, notices) };
        let Some(rewritten) = self.tracked.update(site, wanted, &touched, notices)? else {
            return Self::furnish(self.tracked, site, author, notices);
        };
        let keeps_outputs = author.is_some() && author == self.author.as_ref();
        let Some(has_written) =
            self.furnishings.update(site, &self.tracked, [&touched, &rewritten], keeps_outputs, notices)?
        else {
            return Self::furnish(self.tracked, site, author, notices);
        };
        if !keeps_outputs {
            self.furnishings.tell_of_left_out(site, notices);
        }
        // What this update has written must not be taken for the next run's changes.
        if let Some(finder) = &mut self.in_copy {
            finder.forget();
            if (has_written || !rewritten.is_empty()) && finder.start_over(&mut caches(site)).is_none() {
                self.in_copy = None;
            }
        }
        Ok(Self { author: author.cloned(), ..self })
    }

    /// From now on it finds what changes in the copy.
    pub fn follow(&mut self, site: &Site) {
        self.in_copy.get_or_insert_with(|| ChangeFinder::start(&site.watches, &site.top, &mut caches(site)));
    }

    /// What has changed in the copy since it was brought up to date. `None` if that is not known.
    pub fn touched(&mut self, site: &Site) -> Option<Paths> {
        let touched = self.in_copy.as_mut()?.look(&mut caches(site)).cloned();
        self.in_copy.take_if(|_| touched.is_none());
        touched
    }
}

fn caches(site: &Site) -> impl FnMut(&Path) -> bool {
    let mut ignored = Ignored::below(&site.top);
    move |folder| ignored.is_cache(folder)
}
