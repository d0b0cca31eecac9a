//! Newline-delimited messages on standard I/O or a socket, with a bound on their size.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use base::os::{socket, streams};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;

/// The largest legal call is 10 MB of text in which every byte needs a six-character escape.
pub const MAX_MESSAGE_BYTES: usize = 64 << 20;
/// How much of each end of an oversize line is kept, to find its id.
const KEPT_END: usize = 256;
const READ_BUFFER: usize = 32 << 10;

pub enum Line {
    /// With its newline.
    Whole(Vec<u8>),
    Oversize {
        head: Vec<u8>,
        tail: Vec<u8>,
    },
}

pub struct Inlet {
    reader: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    limit: usize,
    partial: Vec<u8>,
    /// The start of the oversize line that is being skipped.
    skipping: Option<Vec<u8>>,
    ended: bool,
    /// Lines that were read too early, to be read again.
    pub put_back: VecDeque<Line>,
}

impl Inlet {
    fn new(reader: Box<dyn AsyncRead + Send + Unpin>, limit: usize) -> Self {
        let reader = BufReader::with_capacity(READ_BUFFER, reader);
        Self { reader, limit, partial: Vec::new(), skipping: None, ended: false, put_back: VecDeque::new() }
    }

    /// Whether the stream ended before the newline of the line last read, which may then be cut.
    pub fn ended_mid_line(&self) -> bool {
        self.ended
    }

    /// The next line that is not blank, or `None` at the end. Nothing is lost if the future is dropped.
    pub async fn next(&mut self) -> Option<Line> {
        if let Some(line) = self.put_back.pop_front() {
            return Some(line);
        }
        loop {
            let available = self.reader.fill_buf().await.ok()?;
            let ended = available.is_empty();
            self.ended = ended;
            let newline = memchr::memchr(b'\n', available);
            let taken = newline.map_or(available.len(), |at| at + 1);
            self.partial.extend_from_slice(&available[..taken]);
            self.reader.consume(taken);
            if self.skipping.is_some() || self.partial.len() > self.limit {
                self.skipping.get_or_insert_with(|| self.partial[..KEPT_END].to_vec());
                self.partial = self.partial[self.partial.len().saturating_sub(KEPT_END)..].to_vec();
            }
            if newline.is_none() && !ended {
                continue;
            }
            let mut line = std::mem::take(&mut self.partial);
            match self.skipping.take() {
                Some(head) => return Some(Line::Oversize { head, tail: line }),
                None if !line.trim_ascii_start().is_empty() => {
                    line.extend(ended.then_some(b'\n'));
                    return Some(Line::Whole(line));
                }
                None if ended => return None,
                None => {}
            }
        }
    }
}

/// Writes whole lines, for any number of tasks.
#[derive(Clone)]
pub struct Outlet(Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>);

impl Outlet {
    fn new(writer: Box<dyn AsyncWrite + Send + Unpin>) -> Self {
        Self(Arc::new(Mutex::new(writer)))
    }

    pub async fn write(&self, line: &[u8]) -> io::Result<()> {
        let mut writer = self.0.lock().await;
        writer.write_all(line).await?;
        writer.flush().await
    }

    pub async fn send(&self, message: &impl Serialize) -> io::Result<()> {
        self.write(&encode(message, 0)?).await
    }

    pub async fn close(&self) -> io::Result<()> {
        self.0.lock().await.shutdown().await
    }
}

pub fn encode(message: &impl Serialize, expected_bytes: usize) -> io::Result<Vec<u8>> {
    let mut line = Vec::with_capacity(expected_bytes);
    serde_json::to_writer(&mut line, message)?;
    line.push(b'\n');
    Ok(line)
}

/// The two directions of a socket, reading lines of at most `limit` bytes.
pub fn of_socket(socket: socket::Stream, limit: usize) -> (Inlet, Outlet) {
    let (reader, writer) = socket.into_split();
    (Inlet::new(Box::new(reader), limit), Outlet::new(Box::new(writer)))
}

pub fn of_stdio() -> io::Result<(Inlet, Outlet)> {
    Ok((Inlet::new(streams::input()?, MAX_MESSAGE_BYTES), Outlet::new(streams::output()?)))
}
