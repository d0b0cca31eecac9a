//! The 3- and 4-byte sequences (grams) of a text, and the bits that each sets in a signature.
//!
//! A gram's bits lie in one word, so that adding it is one memory access. The rarer it is, the more bits it sets:
//! common grams, which are most of any text, cost almost nothing, and a rare one alone rules out nearly every file.

use std::sync::LazyLock;

pub(super) const GRAM_LENGTHS: [u32; 2] = [3, 4];

const TRIGRAM_SLOTS: usize = 1 << 17;
const QUADGRAM_SLOTS: usize = 1 << 20;
/// The size of a table of weights.
pub(super) const SLOTS: usize = TRIGRAM_SLOTS + QUADGRAM_SLOTS;

const HEAVIEST: u8 = 8;
const MASKS_PER_WEIGHT: usize = 128;
const PLACE_BITS: u32 = 28;

/// For each weight, words with that many bits set.
type Masks = [[u64; MASKS_PER_WEIGHT]; 16];

static MASKS: LazyLock<Masks> = LazyLock::new(|| {
    let mut draws = (0u64..).map(|draw| xxhash_rust::xxh3::xxh3_64(&draw.to_le_bytes()) % 64);
    std::array::from_fn(|weight| {
        std::array::from_fn(|_| {
            let mut mask = 0u64;
            while (mask.count_ones() as usize) < weight {
                mask |= 1 << draws.next().unwrap_or_default();
            }
            mask
        })
    })
});

/// The last four bytes of a line so far, with ASCII case folded. Folded bytes are never zero; missing ones are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Window(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gram {
    /// Where its weight is.
    slot: usize,
    hash: u64,
}

impl Window {
    #[inline(always)]
    pub fn of(bytes: [u8; 4]) -> Self {
        Self(u32::from_be_bytes(bytes) | 0x2020_2020)
    }

    pub fn then(self, byte: u8) -> Self {
        Self(self.0 << 8 | u32::from(byte | 0x20))
    }

    /// Its last one to four bytes.
    #[inline(always)]
    pub fn last(self, length: u32) -> Self {
        Self(self.0 & (u32::MAX >> (32 - 8 * length)))
    }

    /// The grams that end here.
    pub fn grams(self) -> impl Iterator<Item = Gram> {
        GRAM_LENGTHS
            .into_iter()
            .filter(move |length| self.0 >> (8 * (length - 1)) != 0)
            .map(move |length| self.gram(length))
    }

    #[inline(always)]
    pub fn gram(self, length: u32) -> Gram {
        let hash = u64::from(self.last(length).0).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let slot = match length {
            3 => (hash >> (64 - TRIGRAM_SLOTS.ilog2())) as usize,
            _ => (hash >> (64 - QUADGRAM_SLOTS.ilog2())) as usize + TRIGRAM_SLOTS,
        };
        Gram { slot, hash }
    }
}

/// The bits that a gram sets.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    /// How far along a signature its word lies, as a fraction.
    place: u64,
    pub mask: u64,
    /// The number of bits in `mask`.
    pub weight: u8,
}

impl Bits {
    /// Which word of a signature it sets. Merging equal runs of neighbouring words keeps this true.
    #[inline(always)]
    pub fn word(self, words: usize) -> usize {
        ((self.place * words as u64) >> PLACE_BITS) as usize
    }
}

/// How many bits each gram sets.
#[derive(Clone, Copy)]
pub(super) struct Weights<'a> {
    table: &'a [u8; SLOTS],
    masks: &'static Masks,
}

impl<'a> Weights<'a> {
    pub fn new(table: &'a [u8; SLOTS]) -> Self {
        Self { table, masks: &MASKS }
    }

    #[inline(always)]
    pub fn bits(self, Gram { slot, hash }: Gram) -> Bits {
        let weight = self.table[slot] % 16;
        let mask = self.masks[usize::from(weight)][(hash >> 29) as usize % MASKS_PER_WEIGHT];
        Bits { place: hash >> (64 - PLACE_BITS), mask: mask.rotate_left((hash >> 23) as u32), weight }
    }
}

/// Weighs each gram by how rare it is: one more bit halves the pieces that it passes by chance.
/// Each sample is about as long as a piece.
pub(super) fn weigh(samples: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    #[derive(Clone, Copy, Default)]
    struct Tally {
        samples: u16,
        last_sample: u16,
        discount: u8,
    }
    let mut tallies = vec![Tally::default(); SLOTS];
    let mut total = 0;
    for (sample, number) in samples.zip(1..u16::MAX) {
        total = number;
        for bytes in sample.array_windows() {
            for length in GRAM_LENGTHS {
                let tally = &mut tallies[Window::of(*bytes).gram(length).slot];
                if tally.samples == 0 {
                    tally.discount = discount(&bytes[4 - length as usize..]);
                }
                tally.samples += u16::from(std::mem::replace(&mut tally.last_sample, number) != number);
            }
        }
    }
    let weight = |tally: Tally| match tally.samples {
        0 => HEAVIEST,
        samples => {
            let rarity = (f32::from(total) / f32::from(samples)).log2().round() as u8;
            (rarity + 1).saturating_sub(tally.discount).min(HEAVIEST)
        }
    };
    tallies.into_iter().map(weight).collect()
}

/// The bits that a gram does without. Those with punctuation would take half the index, yet most searches have a
/// word to go by, and one long enough for 4-grams.
fn discount(gram: &[u8]) -> u8 {
    let is_word = gram.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii());
    match (gram.len(), is_word) {
        (4, true) => 0,
        (4, false) | (_, true) => 4,
        (_, false) => 7,
    }
}
