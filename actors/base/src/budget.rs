//! Fitting text and lists into the number of characters that a reply may have.

use serde::Serialize;

/// What is left of `budget` for a reply's one long part, given the reply with that part empty.
///
/// Fill its other fields with the longest values that they can come to have.
pub fn room_beside(rest: &impl Serialize, budget: usize) -> usize {
    budget.saturating_sub(json_chars(rest))
}

/// The number of characters in the minified JSON of `value`.
pub fn json_chars(value: &(impl Serialize + ?Sized)) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(0, |()| counter.0)
}

/// Keeps the leading items that fit `budget` as a JSON array, and says whether any was dropped.
pub fn fit_items<T: Serialize>(items: &mut Vec<T>, budget: usize) -> bool {
    let mut used = 1;
    let first_over = items.iter().position(|item| {
        used += json_chars(item) + 1;
        used > budget
    });
    first_over.inspect(|kept| items.truncate(*kept)).is_some()
}

/// The longest start of `text` that fits `budget` as the inside of a JSON string.
pub fn fit_text(text: &str, budget: usize) -> &str {
    if text.len().saturating_mul(6) <= budget {
        return text;
    }
    // Whole blocks first: their sums are vectorised, and 32 times 6 fits a byte.
    let (mut used, mut start) = (0, 0);
    for block in text.as_bytes().as_chunks::<32>().0 {
        let chars = usize::from(block.iter().fold(0, |sum: u8, byte| sum.wrapping_add(escaped_width(*byte))));
        if used + chars > budget {
            break;
        }
        used += chars;
        start += block.len();
    }
    let end = text.as_bytes()[start..].iter().position(|byte| {
        used += escaped_chars(*byte);
        used > budget
    });
    &text[..end.map_or(text.len(), |end| start + end)]
}

/// How many characters this byte of UTF-8 adds to a JSON string.
pub fn escaped_chars(byte: u8) -> usize {
    escaped_width(byte).into()
}

fn escaped_width(byte: u8) -> u8 {
    let short = (byte == b'"') | (byte == b'\\') | ((byte.wrapping_sub(0x08) < 6) & (byte != 0x0B));
    let long = (byte < 0x20) & !short;
    u8::from(byte & 0xC0 != 0x80) + u8::from(short) + 5 * u8::from(long)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        let length = random.usize(..200);
        (0..length).map(|_| if random.bool() { random.char('\0'..='\x7f') } else { random.char(..) }).collect()
    }

    #[test]
    fn fitted_text_is_the_longest_start_within_the_budget() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (text, budget) = (random_text(&mut random), random.usize(..400));
            let fitted = fit_text(&text, budget);
            assert!(json_chars(fitted) - 2 <= budget);
            if let Some(next) = text[fitted.len()..].chars().next() {
                assert!(json_chars(&format!("{fitted}{next}")) - 2 > budget);
            }
        }
    }
}
