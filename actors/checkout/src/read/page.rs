//! Turning a file's bytes into a reply: an image, or a page of its text that fits the budget.

use base::budget::room_beside;
use base::notices::Notices;
use base::text::{Version, is_binary};
use base::{Error, Result};
use encoding_rs::{CoderResult, Decoder, Encoding, UTF_8};
use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::excerpt::{Excerpt, Picked};
use super::picture::{self, Picture};
use crate::door::{Measured, PIECE_BYTES};

const DEFAULT_LINES: usize = 500;
const MAX_LINES: usize = 2000;

/// The part of a file to show.
#[derive(Clone, Copy)]
pub struct Window {
    /// The first line, counted from 1.
    pub offset: usize,
    /// The first character of that line, counted from 1.
    pub column: usize,
    pub lines: usize,
    /// For a file with no BOM.
    pub encoding: &'static Encoding,
    /// The most characters that the reply's JSON may have.
    pub budget: usize,
    /// Whether the caller asked for a part, which a file over `maxFileSize` can give too.
    pub names_part: bool,
    /// Whether a notebook comes as the text of its cells.
    pub shows_cells: bool,
}

impl Window {
    /// From a tool's arguments, with the default and the cap of `fs_read`.
    pub fn new(budget: usize, offset: Option<usize>, limit: Option<usize>) -> Self {
        Self {
            offset: offset.unwrap_or(1).max(1),
            column: 1,
            lines: limit.unwrap_or(DEFAULT_LINES).clamp(1, MAX_LINES),
            encoding: UTF_8,
            budget,
            names_part: offset.is_some() || limit.is_some(),
            shows_cells: false,
        }
    }

    /// Leaves room for the rest of a [`Page`], whose numbers are all within the file's size.
    fn excerpt(self, file_size: usize) -> Excerpt {
        let most = file_size + 1;
        let longest = Picked { content: String::new(), total_lines: most, next: Some((most, Some(most))) };
        let rest = Page { lossy: true, line: Some(most), ..Page::picked(longest, most, Version::NONE.to_string()) };
        Excerpt::new((self.offset, self.column), self.lines, room_beside(&rest, self.budget))
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Content {
    Text(Page),
    Image(Image),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// Whole lines with their endings, so that pages add up to the file.
    pub content: String,
    /// The number of its first line, where `symbol` chose that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub total_lines: usize,
    pub file_size: usize,
    pub version: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_column: Option<usize>,
    /// Some bytes were invalid in the encoding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lossy: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    #[serde(skip)]
    pub base64: String,
    pub mime_type: &'static str,
    pub file_size: usize,
    pub version: String,
}

impl Content {
    /// `shown` names the file in errors and notices.
    pub fn of(
        shown: &str,
        bytes: &[u8],
        window: Window,
        cancel: &CancellationToken,
        notices: &Notices,
    ) -> Result<Self> {
        let version = Version::of(bytes);
        match picture::format_of(bytes) {
            Some(format) => {
                Ok(Self::Image(Image::of(Picture::fit(shown, bytes, format, cancel, notices)?, bytes, version)))
            }
            None => Page::decoded(shown, bytes, version, window, notices).map(Self::Text),
        }
    }
}

impl Image {
    pub(super) fn of(Picture { base64, mime_type }: Picture, file: &[u8], version: Version) -> Self {
        Self { base64, mime_type, file_size: file.len(), version: version.to_string() }
    }
}

impl Page {
    pub fn decoded(shown: &str, bytes: &[u8], version: Version, window: Window, notices: &Notices) -> Result<Self> {
        let mut pager = Pager::new(shown, bytes, bytes.len() as u64, window)?;
        bytes.chunks(PIECE_BYTES).for_each(|piece| pager.push(piece));
        Ok(pager.finish(notices, Measured { version, size: bytes.len() }))
    }

    pub(super) fn of(text: &str, window: Window, file_size: usize, version: String) -> Self {
        let mut excerpt = window.excerpt(file_size.max(text.len()));
        excerpt.push(text);
        Self::picked(excerpt.finish(), file_size, version)
    }

    fn picked(Picked { content, total_lines, next }: Picked, file_size: usize, version: String) -> Self {
        Self {
            content,
            line: None,
            total_lines,
            file_size,
            version,
            truncated: next.is_some(),
            next_offset: next.map(|(line, _)| line),
            next_column: next.and_then(|(_, column)| column),
            lossy: false,
        }
    }
}

/// Makes a page of a file whose bytes pass by in pieces.
pub(super) struct Pager<'a> {
    shown: &'a str,
    offset: usize,
    decoder: Decoder,
    decoded: String,
    lossy: bool,
    excerpt: Excerpt,
}

impl<'a> Pager<'a> {
    /// Refuses a file whose `start` shows that it is no text.
    pub fn new(shown: &'a str, start: &[u8], file_size: u64, window: Window) -> Result<Self> {
        if is_binary(start, window.encoding) {
            return Err(Error::invalid(format!(
                "`{shown}` is a binary file ({file_size} bytes), not text or a PNG, JPEG, GIF or WebP image"
            ))
            .hint("If it is UTF-16 with no BOM, pass `encoding`."));
        }
        Ok(Self {
            shown,
            offset: window.offset,
            decoder: window.encoding.new_decoder(),
            decoded: String::with_capacity(start.len().clamp(64, PIECE_BYTES)),
            lossy: false,
            excerpt: window.excerpt(file_size as usize),
        })
    }

    pub fn push(&mut self, piece: &[u8]) {
        self.decode(piece, false);
    }

    fn decode(&mut self, mut piece: &[u8], is_last: bool) {
        loop {
            self.decoded.clear();
            let (outcome, read, lossy) = self.decoder.decode_to_string(piece, &mut self.decoded, is_last);
            self.lossy |= lossy;
            self.excerpt.push(&self.decoded);
            piece = &piece[read..];
            if outcome == CoderResult::InputEmpty {
                return;
            }
        }
    }

    pub fn finish(mut self, notices: &Notices, Measured { version, size }: Measured) -> Page {
        self.decode(&[], true);
        if self.lossy {
            notices.add(format!(
                "Bytes that are not valid {} show as U+FFFD. Pass `encoding`, such as windows-1252, to read them.",
                self.decoder.encoding().name()
            ));
        }
        let page = Page { lossy: self.lossy, ..Page::picked(self.excerpt.finish(), size, version.to_string()) };
        if self.offset > page.total_lines.max(1) {
            notices.add(format!("`offset` is past the end: `{}` has {} lines.", self.shown, page.total_lines));
        }
        page
    }
}
