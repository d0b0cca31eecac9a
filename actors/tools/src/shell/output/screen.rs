//! The latest output as plain text, which a progress display may still draw over.

/// How far back a redraw reaches.
const WINDOW: usize = 8 << 10;
/// Text leaves the screen in pieces of at least this size.
const PIECE: usize = 32 << 10;
const LONGEST_ESCAPE: usize = 4 << 10;
const ESC: u8 = 0x1b;
const BELL: u8 = 0x07;
const BACKSPACE: u8 = 0x08;

#[derive(Default)]
pub struct Screen {
    text: String,
    /// Whether the cursor went back to the start of the line, so that new text replaces it.
    returned: bool,
    /// An escape code that the last read may have cut.
    unfinished: String,
}

impl Screen {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn size(&self) -> usize {
        self.text.capacity()
    }

    pub fn write(&mut self, chunk: &str) {
        let mut joined = std::mem::take(&mut self.unfinished);
        let mut rest = if joined.is_empty() {
            chunk
        } else {
            joined.push_str(chunk);
            &joined
        };
        while let Some(start) = memchr::memchr3(ESC, b'\r', BACKSPACE, rest.as_bytes()) {
            self.print(&rest[..start]);
            rest = &rest[start..];
            let Some(length) = control_length(rest.as_bytes()) else {
                if rest.len() < LONGEST_ESCAPE {
                    self.unfinished = rest.into();
                }
                return;
            };
            self.obey(&rest[..length]);
            rest = &rest[length..];
        }
        self.print(rest);
    }

    /// Takes away the text that no redraw will reach, once there is enough of it.
    pub fn take_final(&mut self) -> Option<String> {
        let end = self.text.len().checked_sub(WINDOW).filter(|end| *end >= PIECE)?;
        let recent = self.text.split_off(self.text.floor_char_boundary(end));
        Some(std::mem::replace(&mut self.text, recent))
    }

    fn print(&mut self, text: &str) {
        if !text.is_empty() && std::mem::take(&mut self.returned) && !text.starts_with('\n') {
            self.erase_line();
        }
        self.text.push_str(text);
    }

    fn obey(&mut self, control: &str) {
        match control.trim_prefix("\x1b[") {
            "\r" | "G" | "0G" | "1G" => self.returned = true,
            "\x08" if !self.text.ends_with('\n') => _ = self.text.pop(),
            "K" | "0K" | "J" | "0J" if self.returned => self.erase_line(),
            "1K" | "2K" => self.erase_line(),
            _ if let Some(lines) = control.strip_circumfix("\x1b[", ['A', 'F']) => {
                self.go_up(lines.parse().unwrap_or(1))
            }
            _ => {}
        }
    }

    fn go_up(&mut self, lines: usize) {
        for _ in 0..lines.min(self.text.len()) {
            self.erase_line();
            self.text.pop();
        }
        self.returned |= lines > 0;
    }

    fn erase_line(&mut self) {
        self.text.truncate(memchr::memrchr(b'\n', self.text.as_bytes()).map_or(0, |at| at + 1));
    }
}

/// The length of the return, backspace or escape code that starts `text`, or `None` if `text` ends inside it.
/// A terminal's parser would let a broken code swallow all later output; here it costs one line at most.
fn control_length(text: &[u8]) -> Option<usize> {
    let (start, inside, last): (usize, fn(u8) -> bool, _) = match text {
        [ESC, b'[', ..] => (2, |byte| (b' '..=b'?').contains(&byte), b'@'..=b'~'),
        [ESC, b']' | b'P' | b'X' | b'^' | b'_', ..] => (2, |byte| !matches!(byte, BELL | ESC | b'\n'), BELL..=BELL),
        [ESC, ..] => (1, |byte| (b' '..=b'/').contains(&byte), b'0'..=b'~'),
        _ => return Some(1),
    };
    let end = start + text[start..].iter().position(|byte| !inside(*byte))?;
    Some(end + usize::from(last.contains(&text[end])))
}
