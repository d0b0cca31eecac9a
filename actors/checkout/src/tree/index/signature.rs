//! A signature: a Bloom filter of the grams of a piece of text, sized so that about half its bits are set.

use super::grams::{GRAM_LENGTHS, Weights, Window};

/// A signature is made at a multiple of this size and then folded to a divisor, of which this has many.
const DRAFT_WORDS: usize = 720;
const LARGEST_DRAFT: usize = DRAFT_WORDS << 10;
const FEWEST_WORDS: usize = 4;
/// The bits thrown at a word that leave about half of it set, where a filter holds the most for its size.
const LOAD_PER_WORD: usize = 46;
/// A piece ends at this load, which leaves room in 240 words for the lines that reach it.
const FULL: usize = 215 * LOAD_PER_WORD;
const REMEMBERED_WINDOWS: usize = 1 << 12;
const WINDOWS_AT_A_TIME: usize = 2048;

pub(super) type Signature = Vec<u64>;

/// A signature that passes every test.
pub(super) fn saturated() -> Signature {
    vec![u64::MAX; FEWEST_WORDS]
}

/// A signature in the making.
pub(super) struct Signer<'a> {
    weights: Weights<'a>,
    draft: Vec<u64>,
    /// The weight of the grams that were new to it.
    load: usize,
    text_bytes: usize,
    /// Some of the windows that it already holds, by their hash.
    added: [u32; REMEMBERED_WINDOWS],
    new: [u32; WINDOWS_AT_A_TIME],
}

impl<'a> Signer<'a> {
    pub fn new(weights: Weights<'a>) -> Self {
        let (added, new) = ([0; REMEMBERED_WINDOWS], [0; WINDOWS_AT_A_TIME]);
        Self { weights, draft: Vec::new(), load: 0, text_bytes: 0, added, new }
    }

    /// Adds whole lines, unless the signature is full or they are so long that they need one of their own.
    pub fn accepts(&mut self, lines: &[u8]) -> bool {
        let words = (DRAFT_WORDS * lines.len().div_ceil(DRAFT_WORDS * 8).next_power_of_two()).min(LARGEST_DRAFT);
        if self.draft.is_empty() {
            self.draft.resize(words, 0);
            // No query asks for line breaks.
            self.added.fill(u32::from_ne_bytes([b'\n'; 4]));
        } else if self.load >= FULL || words > self.draft.len() {
            return false;
        }
        self.add(lines);
        true
    }

    /// Most windows of a text are repeats, so a first pass, with no branch, drops those.
    fn add(&mut self, lines: &[u8]) {
        let (draft, weights, mut load) = (self.draft.as_mut_slice(), self.weights, 0);
        let mut set = |gram| {
            let bits = weights.bits(gram);
            let word = &mut draft[bits.word(draft.len())];
            load += usize::from(bits.mask & !*word != 0) * usize::from(bits.weight);
            *word |= bits.mask;
        };
        // The first three bytes end no window.
        lines.iter().take(3).fold(Window::default(), |window, byte| window.then(*byte)).grams().for_each(&mut set);
        for start in (0..lines.len()).step_by(WINDOWS_AT_A_TIME) {
            let mut count = 0;
            for bytes in lines[start..lines.len().min(start + WINDOWS_AT_A_TIME + 3)].array_windows() {
                let window = u32::from_ne_bytes(*bytes);
                let slot = window.wrapping_mul(0x9E37_79B1) >> (32 - REMEMBERED_WINDOWS.ilog2());
                self.new[count % WINDOWS_AT_A_TIME] = window;
                count += usize::from(std::mem::replace(&mut self.added[slot as usize], window) != window);
            }
            for window in self.new[..count].iter().map(|window| Window::of(window.to_ne_bytes())) {
                for length in GRAM_LENGTHS {
                    set(window.gram(length));
                }
            }
        }
        self.load += load;
        self.text_bytes += lines.len();
    }

    /// Gives the signature of the lines added, and starts the next.
    pub fn finish(&mut self) -> Signature {
        // Random data must not make the index much larger than the text.
        let wanted = self.load.div_ceil(LOAD_PER_WORD).min(self.text_bytes / 8).max(FEWEST_WORDS);
        let words = self.draft.len();
        let run = (1..=words / wanted).rev().find(|run| words.is_multiple_of(*run)).unwrap_or(1);
        let signature = self.draft.chunks(run).map(|run| run.iter().fold(0, |merged, word| merged | word)).collect();
        self.draft.clear();
        (self.load, self.text_bytes) = (0, 0);
        signature
    }
}
