//! `fs_read`, and showing a confined file to a caller.

use base::text::{Version, encoding_named};
use base::work::Work;
use base::{Error, Result, secrets};
use runtime::Call;
use runtime::reply::Output;
use runtime::tool::{Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::fs::knowledge::{END, Position, START};
use crate::fs::page::Pager;
use crate::fs::{Access, Content, FsActor, Image, Page, Place, Window};
use crate::picture;

/// Up to this size, reading a file costs less than handing it to another thread.
const INLINE_BYTES: u64 = 256 << 10;
/// Up to this size a text is read at once and kept, to show the agent later what it has missed.
const WHOLE_BYTES: u64 = 1 << 20;

/// Read a text file, a page of lines at a time, or an image.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    path: String,
    /// First line, from 1.
    offset: Option<usize>,
    /// Lines: 500, at most 2000.
    limit: Option<usize>,
    column: Option<usize>,
    encoding: Option<String>,
}

impl Tool for Read {
    const NAME: &str = "fs_read";
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    type Owner = FsActor;
    type Reply = Content;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Content>> {
        let window = Window {
            column: self.column.unwrap_or(1).max(1),
            encoding: encoding_named(self.encoding.as_deref())?,
            ..Window::new(&call, self.offset, self.limit)
        };
        let access = actor.access(call);
        Ok(Work::future(async move { access.door.enter(&self.path).map(|place| access.read(place, window))?.await }))
    }

    fn render(content: Content) -> Result<Output> {
        content.render()
    }
}

/// Shows a text file as `fs_read` does, for the tools of other actors.
pub fn read(call: &Call, place: Place, window: Window) -> Work<Page> {
    let (call, shown) = (call.clone(), place.shown());
    Work::future(async move {
        match Access::of(&call).await?.read_text(place, window).await? {
            Some(page) => Ok(page),
            None => Err(Error::invalid(format!("`{shown}` is an image")).hint("fs_read shows it.")),
        }
    })
}

/// Does work on a small file at once, and on anything else on another thread.
pub fn sized<R: Send + 'static>(place: Place, work: impl FnOnce(Place) -> Result<R> + Send + 'static) -> Work<R> {
    let is_small = place.metadata().is_some_and(|metadata| metadata.len() <= INLINE_BYTES);
    // Finding the other names of a file may take a walk.
    Work::blocking_unless(is_small && !place.has_hard_links(), || work(place))
}

impl Access {
    /// A secret stays hidden, and the agent comes to know what it was shown.
    pub fn read(self, place: Place, window: Window) -> Work<Content> {
        Work::future(async move {
            if let Some(page) = self.clone().read_text(place.clone(), window).await? {
                return Ok(Content::Text(page));
            }
            // Even a small image can take long to decode.
            self.call.clone().heavy(move || self.read_image(&place).map(Content::Image)).await
        })
    }

    /// Gives nothing for an image.
    fn read_text(self, place: Place, window: Window) -> Work<Option<Page>> {
        let size = place.metadata().filter(|metadata| metadata.is_file()).map_or(0, |metadata| metadata.len());
        let is_large = size > WHOLE_BYTES.min(self.call.project.files.max_file_size);
        let call = self.call.clone();
        let read = move |place: Place| {
            if place.is_secret() {
                return masked(&self.call, &place, window).map(Some);
            }
            let mut page =
                if is_large { self.page_in_pieces(&place, size, window) } else { self.page_at_once(&place, window) }?;
            if let Some(page) = &mut page
                && self.door.new_secrets_at(place.path()).mask_in_place(&mut page.content)
            {
                self.call.notice(secrets::MASKED);
            }
            Ok(page)
        };
        if is_large { call.heavy(move || read(place)) } else { sized(place, read) }
    }

    fn page_at_once(&self, place: &Place, window: Window) -> Result<Option<Page>> {
        let bytes = place.bytes()?;
        if picture::format_of(&bytes).is_some() {
            return Ok(None);
        }
        let version = Version::of(&bytes);
        let page = Page::decoded(&self.call, &place.shown(), &bytes, version, window)?;
        if self.saw(place, version, span(&page, window)) {
            self.copies.lock().keep(version, bytes);
        }
        Ok(Some(page))
    }

    fn page_in_pieces(&self, place: &Place, size: u64, window: Window) -> Result<Option<Page>> {
        let (shown, start) = (place.shown(), place.first_piece()?);
        if picture::format_of(&start).is_some() {
            return Ok(None);
        }
        let mut pager = Pager::new(&shown, &start, size, window)?;
        if !window.names_part {
            place.check_size(size).map_err(|error| error.hint("Pass `offset` or `limit` to read a part of it."))?;
        }
        let measured = place.stream(|piece| {
            pager.push(piece);
            self.call.check_cancelled()
        })?;
        let page = pager.finish(&self.call, measured);
        self.saw(place, measured.version, span(&page, window));
        Ok(Some(page))
    }

    fn read_image(&self, place: &Place) -> Result<Image> {
        let (shown, bytes) = (place.shown(), place.bytes()?);
        let format = picture::format_of(&bytes)
            .ok_or_else(|| Error::conflict(format!("`{shown}` changed while it was read")).hint("Read it again."))?;
        let version = Version::of(&bytes);
        let image = Image::fitted(&self.call, &shown, &bytes, version, format)?;
        self.saw(place, version, (START, END));
        Ok(image)
    }

    /// Returns whether that is new to an agent that may write.
    fn saw(&self, place: &Place, version: Version, span: (Position, Position)) -> bool {
        !self.call.caller.origin.flags.read_only && self.knowledge.saw(place.path(), version, span)
    }
}

fn span(page: &Page, window: Window) -> (Position, Position) {
    ((window.offset, window.column), page.next_offset.map_or(END, |line| (line, page.next_column.unwrap_or(1))))
}

fn masked(call: &Call, place: &Place, window: Window) -> Result<Page> {
    if !place.is_env_file() {
        return Err(secrets::refusal(&place.shown()));
    }
    call.notice("This is a secret file: values are masked and comments left out. fs_write can `append` to it.");
    let bytes = place.bytes()?;
    let keys = secrets::keys_of_env(&window.encoding.decode(&bytes).0);
    Ok(Page::of(&keys, window, bytes.len(), Version::of_secret(bytes.len() as u64).to_string()))
}
