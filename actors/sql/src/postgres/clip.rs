//! Shortens huge rows as they stream in from the server, so that none is ever held whole.

use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio_util::codec::Decoder;

use crate::rows::MAX_ROW_BYTES;

const DATA_ROW: u8 = b'D';
/// A message's tag and length.
const HEADER: usize = 5;
/// A row's header and its number of values.
const ROW_HEADER: usize = HEADER + 2;
/// What each value keeps once those before it have used up the row's room.
const LEAST_VALUE_BYTES: usize = 4096;

/// Passes the server's messages on as they are, but for those over [`MAX_ROW_BYTES`].
pub struct Clip {
    is_on: bool,
    huge: Option<HugeMessage>,
}

struct HugeMessage {
    message: BytesMut,
    values_left: u16,
    /// The rest of the last value, still to be thrown away.
    to_skip: usize,
}

impl Clip {
    pub fn new(is_on: bool) -> Self {
        Self { is_on, huge: None }
    }
}

impl Decoder for Clip {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Bytes>> {
        if let Some(huge) = &mut self.huge {
            return Ok(huge.take_from(input).and_then(|()| self.huge.take()).map(HugeMessage::finish));
        }
        let mut end = 0;
        while let Some(length) = length_at(input, end + 1).map(|length| length as usize + 1) {
            if self.is_on && length > MAX_ROW_BYTES && end == 0 && input.len() >= LEAST_VALUE_BYTES {
                self.huge = Some(HugeMessage::begin(input, length));
                return self.decode(input);
            }
            if end + length > input.len() {
                break;
            }
            end += length;
        }
        Ok((end > 0).then(|| input.split_to(end).freeze()))
    }
}

impl HugeMessage {
    fn begin(input: &mut BytesMut, length: usize) -> Self {
        if input[0] == DATA_ROW {
            let message = BytesMut::from(&input.split_to(ROW_HEADER)[..]);
            return Self { values_left: (&message[HEADER..]).get_u16(), message, to_skip: 0 };
        }
        // Else it is an error or notice that quotes a huge value: a list of strings, with the SQLSTATE near the start.
        let mut message = BytesMut::from(&input[..LEAST_VALUE_BYTES]);
        message.put_slice(b"...\0\0");
        Self { message, values_left: 0, to_skip: length }
    }

    /// `None` until the whole message has gone by.
    fn take_from(&mut self, input: &mut BytesMut) -> Option<()> {
        loop {
            let skipped = self.to_skip.min(input.len());
            input.advance(skipped);
            self.to_skip -= skipped;
            if self.to_skip == 0 && self.values_left == 0 {
                return Some(());
            }
            let length = length_at(input, 0)?;
            if length == u32::MAX {
                self.message.put_u32(input.get_u32());
            } else {
                let room = MAX_ROW_BYTES.saturating_sub(self.message.len()).max(LEAST_VALUE_BYTES);
                let start = input.get(4..4 + room.min(length as usize))?;
                let whole_characters = start.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                let mark = if start.len() < length as usize { "…" } else { "" };
                self.message.put_u32((whole_characters.len() + mark.len()) as u32);
                self.message.put_slice(whole_characters.as_bytes());
                self.message.put_slice(mark.as_bytes());
                self.to_skip = 4 + length as usize;
            }
            self.values_left -= 1;
        }
    }

    fn finish(mut self) -> Bytes {
        let length = self.message.len() as u32 - 1;
        self.message[1..HEADER].copy_from_slice(&length.to_be_bytes());
        self.message.freeze()
    }
}

fn length_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}
