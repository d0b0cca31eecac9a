//! `fs_read`.

use base::Result;
use base::text::encoding_named;
use base::work::Work;
use checkout::Access;
use checkout::door::Place;
use checkout::read::{Content, Image, Page, Window};
use runtime::Call;
use runtime::reply::{Block, Output};
use runtime::tool::{Effect, Plain, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::actor::FsActor;
use crate::code::read_symbol;

/// Up to this size, reading a file costs less than handing it to another thread.
const INLINE_BYTES: u64 = 256 << 10;

/// Read a file from line `offset`, one `symbol` of it, or an image.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    path: String,
    /// Just this definition: `Parser.parse`.
    symbol: Option<String>,
    /// First line, from 1.
    offset: Option<usize>,
    /// Lines: 500, at most 2000.
    limit: Option<usize>,
    column: Option<usize>,
    encoding: Option<String>,
    /// A notebook's JSON.
    #[serde(default)]
    raw: bool,
}

impl Tool for Read {
    const NAME: &str = "fs_read";
    const EFFECT: Effect = Effect::Reads;
    const PERSONAL: bool = true;
    const PLAIN: Plain<Self::Reply> = Some(render_plain);
    type Owner = FsActor;
    type Reply = Content;

    fn start(self, actor: &mut FsActor, call: Call) -> Result<Work<Content>> {
        let window = Window {
            column: self.column.unwrap_or(1).max(1),
            encoding: encoding_named(self.encoding.as_deref())?,
            shows_cells: !self.raw,
            ..Window::new(call.budget, self.offset, self.limit)
        };
        let access = actor.access(&call);
        if let Some(symbol) = self.symbol.filter(|symbol| !symbol.is_empty()) {
            return Ok(read_symbol(call, access, self.path, symbol, self.offset, window).map(Content::Text));
        }
        Ok(Work::future(async move { show(&call, access.door.enter(&self.path)?, access, window).await }))
    }

    fn render(content: Content) -> Result<Output> {
        render(content)
    }
}

/// An image goes in a block of its own kind.
pub fn render(content: Content) -> Result<Output> {
    let mut output = Output::json(&content)?;
    if let Content::Image(Image { base64, mime_type, .. }) = content {
        output.blocks.insert(0, Block::Image { base64, mime_type: mime_type.into() });
    }
    Ok(output)
}

/// Text comes as it is, and what follows it in a notice.
pub fn render_plain(content: Content) -> Result<Output> {
    let Content::Text(page) = content else { return render(content) };
    let column = page.next_column.map_or_default(|column| format!(", column={column}"));
    let more =
        page.next_offset.map(|line| format!("Of {} lines. For more, pass offset={line}{column}.", page.total_lines));
    let start = page.line.map(|line| format!("From line {line}."));
    Ok(Output::plain(page.content, "(no text)").with_notice(start).with_notice(more))
}

/// Shows a file as `fs_read` does.
pub async fn show(call: &Call, place: Place, access: Access, window: Window) -> Result<Content> {
    match text(call, place.clone(), access.clone(), window).await? {
        Some(page) => Ok(Content::Text(page)),
        None => call.heavy(move || access.read_image(&place).map(Content::Image)).await,
    }
}

/// Gives nothing for an image.
pub fn text(call: &Call, place: Place, access: Access, window: Window) -> Work<Option<Page>> {
    match access.is_large(&place) {
        true => call.heavy(move || access.read_text(&place, window)),
        false => sized(place, move |place| access.read_text(&place, window)),
    }
}

/// Does work on a small file at once, and on anything else on another thread.
pub fn sized<R: Send + 'static>(place: Place, work: impl FnOnce(Place) -> Result<R> + Send + 'static) -> Work<R> {
    let is_small = place.metadata().is_some_and(|metadata| metadata.len() <= INLINE_BYTES);
    // Finding the other names of a file may take a walk.
    Work::blocking_unless(is_small && !place.has_hard_links(), || work(place))
}
