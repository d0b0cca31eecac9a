//! One stream of a job's output: cleaned, then masked, then kept within a bound.
//!
//! Masking follows cleaning, since an escape code may split a secret, and precedes every cut.

mod lines;
mod passages;
mod screen;
mod snapshot;

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use base::secrets::{Masker, Secrets};
use checkout::copies::Relocation;
use screen::Screen;

pub use lines::LineFilter;
pub use passages::Passage;
pub use snapshot::{Snapshot, excerpts};

#[derive(Default)]
pub struct Stream {
    screen: Screen,
    /// For a command that runs in a copy.
    relocation: Option<Relocation>,
    /// The end of the cleaned text, while it may be the start of the copy's path.
    unrelocated: String,
    masker: Masker,
    kept: Snapshot,
}

impl Stream {
    /// Hides these too, also in what it has kept: a command can print a secret as soon as it has made it.
    pub fn hide(&mut self, secrets: &Arc<Secrets>) {
        let Some(mut masker) = self.masker.widened(secrets) else { return };
        self.kept.rewrite(|piece| masker.pass(piece));
        if !self.masker.held().is_empty() {
            self.kept.keep(masker.pass(self.masker.held()));
        }
        self.masker = masker;
    }

    pub fn write(&mut self, text: &str) {
        self.screen.write(text);
        if let Some(text) = self.screen.take_final() {
            let mut text = if self.relocation.is_some() { self.relocated(&text).into_owned() } else { text };
            let path_length = self.relocation.as_ref().map_or(0, |relocation| relocation.from().as_os_str().len());
            self.unrelocated = text.split_off(text.floor_char_boundary(text.len().saturating_sub(path_length)));
            self.kept.keep(self.masker.pass(&text));
        }
    }

    pub fn relocate(&mut self, relocation: Relocation) {
        self.relocation = Some(relocation);
    }

    fn relocated<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let relocate = |relocation: &Relocation| relocation.text(&(self.unrelocated.clone() + text)).into();
        self.relocation.as_ref().map_or(text.into(), relocate)
    }

    /// Everything so far. While `running`, what may be the start of a secret is left for later.
    pub fn snapshot(&self, running: bool) -> Snapshot {
        self.kept.clone().followed_by(self.masker.clone().finish(&self.relocated(self.screen.text()), running))
    }

    /// The memory it holds, roughly.
    pub fn size(&self) -> usize {
        self.kept.size() + self.screen.size()
    }
}

/// The output that an ended program left in a file, as a job's would be shown within `budget`. It blocks.
pub fn excerpt_of(mut output: impl Read, secrets: &Arc<Secrets>, budget: usize) -> String {
    let (mut stream, mut decoder) = (Stream::default(), encoding_rs::UTF_8.new_decoder());
    stream.hide(secrets);
    let mut chunk = vec![0; 64 << 10];
    loop {
        let length = output.read(&mut chunk).unwrap_or(0);
        stream.write(&decode(&mut decoder, &chunk[..length]));
        if length == 0 {
            return stream.snapshot(false).excerpt(budget).0;
        }
    }
}

/// The text of a stream's next bytes. An empty slice marks its end.
pub fn decode(decoder: &mut encoding_rs::Decoder, bytes: &[u8]) -> String {
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
    _ = decoder.decode_to_string(bytes, &mut text, bytes.is_empty());
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through(chunks: &[&str], secrets: &[&str], running: bool) -> String {
        let mut stream = Stream::default();
        stream.hide(&Arc::new(secrets.iter().copied().collect()));
        chunks.iter().for_each(|chunk| stream.write(chunk));
        excerpts(&[stream.snapshot(running), Snapshot::default()], usize::MAX / 8).0[0].clone()
    }

    #[test]
    fn output_is_plain_wherever_reads_split_it() {
        for (raw, plain) in [
            ("\x1b[1;31mred\x1b[0m é\n", "red é"),
            ("1%\r50%\rdone\n", "done"),
            ("a\r\nb\r\r\n\n", "a\nb\n"),
            ("kept\r", "kept"),
            ("one\nspin\r\x1b[K", "one"),
            ("spin\x1b[2K\x1b[1Gok", "ok"),
            ("spin\x1b[Gok\x1b[K", "ok"),
            ("wait |\x08/\x08done", "wait done"),
            ("top\na 1\nb 1\n\x1b[2Aa 2\nb 2\n", "top\na 2\nb 2"),
            ("\x1b]8;;http://x\x1b\\link\x1b]8;;\x07\x1b(B\x1b[?25h", "link"),
            ("\x1b]never closed\nnext\x1b\nlast", "\nnext\nlast"),
            ("key sec\x1b[31mret-val\x1b[0mue.", "key ***."),
        ] {
            for (at, _) in raw.char_indices() {
                assert_eq!(through(&[&raw[..at], &raw[at..]], &["secret-value"], false), plain, "{raw:?} at {at}");
            }
        }
    }

    #[test]
    fn a_secret_that_is_found_late_is_hidden_in_what_was_kept() {
        let mut stream = Stream::default();
        let text = "a secret-value b\n".repeat(20_000);
        text.as_bytes().chunks(999).for_each(|chunk| stream.write(str::from_utf8(chunk).unwrap()));
        stream.hide(&Arc::new(["secret-value"].into_iter().collect()));
        assert!(stream.snapshot(false).excerpt(usize::MAX / 8).0 == "a *** b\n".repeat(20_000).trim_end());
    }

    #[test]
    fn a_copys_path_is_shown_as_the_checkouts_wherever_the_output_is_cut() {
        let mut stream = Stream::default();
        stream.relocate(Relocation::new("/copies/0/app".as_ref(), "/home/app".as_ref()));
        let text = "at \x1b[2m/copies/0\x1b[0m/app/a.js\n".repeat(20_000);
        text.as_bytes().chunks(999).for_each(|chunk| stream.write(str::from_utf8(chunk).unwrap()));
        assert!(stream.snapshot(false).excerpt(usize::MAX / 8).0 == "at /home/app/a.js\n".repeat(20_000).trim_end());
    }

    #[test]
    fn half_a_secret_waits_for_the_rest() {
        assert_eq!(through(&["a secret-va"], &["secret-value"], true), "a ");
        assert_eq!(through(&["a secret-va"], &["secret-value"], false), "a secret-va");
        assert_eq!(through(&["3 jobs"], &["secret-value"], true), "3 jobs");
    }

    #[test]
    fn any_text_in_any_pieces_loses_its_secrets_and_escapes() {
        let mut random = fastrand::Rng::with_seed(7);
        let secrets = ["<<é\n>>", "<<é\n>>>>!"];
        let pieces = ["text ", "é", "\n", "<<", "\x1b[32m", "\r\n", "\x1b]0;t\x07", secrets[0], secrets[1]];
        for _ in 0..10 {
            let raw: String = (0..40_000).map(|_| random.choice(pieces).unwrap()).collect();
            let (mut chunks, mut rest) = (Vec::new(), &*raw);
            while !rest.is_empty() {
                let (chunk, after) = rest.split_at(rest.ceil_char_boundary(random.usize(1..3000)));
                chunks.push(chunk);
                rest = after;
            }
            let plain = raw.replace("\x1b[32m", "").replace("\x1b]0;t\x07", "").replace('\r', "");
            let masked = plain.replace(secrets[1], "***").replace(secrets[0], "***");
            assert!(through(&chunks, &secrets, false) == masked.strip_suffix('\n').unwrap_or(&masked));
        }
    }
}
