//! Showing a confined file to an agent, which then counts as having seen that part.

use base::notices::Notices;
use base::text::Version;
use base::{Error, Result, secrets};

use super::page::{Image, Page, Pager, Window};
use super::picture::{self, Picture};
use crate::access::Access;
use crate::door::Place;
use crate::journal::Position;
use crate::notebook;

/// Up to this size a text is read at once and kept, to show the agent later what it has missed.
const WHOLE_BYTES: u64 = 1 << 20;

impl Access {
    /// Whether the file is read in pieces, which keeps a core busy.
    pub fn is_large(&self, place: &Place) -> bool {
        let most = WHOLE_BYTES.min(self.door.project.files.max_file_size);
        place.metadata().is_some_and(|metadata| metadata.is_file() && metadata.len() > most)
    }

    /// A page with its secrets masked, or nothing for an image.
    pub fn read_text(&self, place: &Place, window: Window) -> Result<Option<Page>> {
        if place.is_secret() {
            return masked(place, window, &self.notices).map(Some);
        }
        let page = match self.page_of_cells(place, window) {
            Some(page) => Some(page),
            None if self.is_large(place) => self.page_in_pieces(place, window)?,
            None => self.page_at_once(place, window)?,
        };
        Ok(page.map(|page| self.without_secrets(place, page)))
    }

    pub(crate) fn without_secrets(&self, place: &Place, mut page: Page) -> Page {
        if self.door.new_secrets_at(place.path()).mask_in_place(&mut page.content) {
            self.notices.add(secrets::MASKED);
        }
        page
    }

    /// It does not count as seen, since it lacks the text that a write would replace.
    fn page_of_cells(&self, place: &Place, window: Window) -> Option<Page> {
        let bytes = (window.shows_cells && notebook::is_notebook(place.path())).then(|| place.bytes().ok())??;
        // A secret that the cut of an output has halved would no longer be found.
        let hidden = self.door.hidden(place.path(), &bytes);
        let cells = notebook::cells(&window.encoding.decode(hidden.shown()).0)?;
        if hidden.shown() != bytes {
            self.notices.add(secrets::MASKED);
        }
        self.notices.add("These are the notebook's cells. To change it, read its JSON with `raw: true`.");
        Some(Page::of(&cells, window, bytes.len(), Version::of(&bytes).to_string()))
    }

    fn page_at_once(&self, place: &Place, window: Window) -> Result<Option<Page>> {
        let bytes = place.bytes()?;
        if picture::format_of(&bytes).is_some() {
            return Ok(None);
        }
        self.page_of(place, bytes, window).map(Some)
    }

    /// `bytes` are the file's content.
    pub(crate) fn page_of(&self, place: &Place, bytes: Vec<u8>, window: Window) -> Result<Page> {
        let version = Version::of(&bytes);
        let page = Page::decoded(&place.shown(), &bytes, version, window, &self.notices)?;
        if self.saw(place, version, span(&page, window)) {
            self.journal.recent_reads.lock().keep(version, bytes);
        }
        Ok(page)
    }

    fn page_in_pieces(&self, place: &Place, window: Window) -> Result<Option<Page>> {
        let (shown, start, size) = (place.shown(), place.first_piece()?, place.existing()?.len());
        if picture::format_of(&start).is_some() {
            return Ok(None);
        }
        let mut pager = Pager::new(&shown, &start, size, window)?;
        if !window.names_part {
            place.check_size(size).map_err(|error| error.hint("Pass `offset` or `limit` to read a part of it."))?;
        }
        let measured = place.stream(|piece| {
            pager.push(piece);
            self.check_cancelled()
        })?;
        let page = pager.finish(&self.notices, measured);
        self.saw(place, measured.version, span(&page, window));
        Ok(Some(page))
    }

    /// Even a small image can take long to decode.
    pub fn read_image(&self, place: &Place) -> Result<Image> {
        let (shown, bytes) = (place.shown(), place.bytes()?);
        let format = picture::format_of(&bytes)
            .ok_or_else(|| Error::conflict(format!("`{shown}` changed while it was read")).hint("Read it again."))?;
        let version = Version::of(&bytes);
        let image = Image::of(Picture::fit(&shown, &bytes, format, &self.cancel, &self.notices)?, &bytes, version);
        self.saw(place, version, Position::WHOLE_FILE);
        Ok(image)
    }

    /// Returns whether that is new to an agent that may write.
    fn saw(&self, place: &Place, version: Version, span: (Position, Position)) -> bool {
        !self.is_read_only && self.knowledge.saw(place.path(), version, span)
    }
}

fn span(page: &Page, window: Window) -> (Position, Position) {
    let end = page.next_offset.map_or(Position::END, |line| Position(line, page.next_column.unwrap_or(1)));
    (Position(window.offset, window.column), end)
}

fn masked(place: &Place, window: Window, notices: &Notices) -> Result<Page> {
    if !place.is_env_file() {
        return Err(secrets::refusal(&place.shown()));
    }
    notices.add("This is a secret file: values are masked and comments left out. fs_write can `append` to it.");
    let bytes = place.bytes()?;
    let keys = secrets::keys_of_env(&window.encoding.decode(&bytes).0);
    Ok(Page::of(&keys, window, bytes.len(), Version::of_secret(bytes.len() as u64).to_string()))
}
