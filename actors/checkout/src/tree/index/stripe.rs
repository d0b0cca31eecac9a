//! A stripe: signatures of one size, turned on their side. Row `n` holds bit `n` of each of them, so one cache line
//! tests that bit in 512 pieces, and a dozen rows leave none of them standing.

use std::cmp::Reverse;

use super::grams::{Bits, Weights};
use super::query::Query;
use super::signature::Signature;

const MOST_PIECES: usize = 2048;
/// Larger signatures, which only very long lines have, are too few to fill a row and stand alone.
const MOST_SHARED_WORDS: usize = 720;
/// Fewer signatures would leave most of each row empty, so they are kept as they are.
const FEWEST_IN_ROWS: usize = 32;
const LINE_WORDS: usize = 8;

type Word = [u8; 8];
/// One bit for each piece in a cache line of a row.
type Line = [u64; LINE_WORDS];
const NONE: Line = [0; LINE_WORDS];

fn short_line(pieces: u64) -> Line {
    [pieces, 0, 0, 0, 0, 0, 0, 0]
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Of each signature.
    pub words: usize,
    pub pieces: usize,
}

impl Shape {
    pub fn is_full(self) -> bool {
        self.pieces == MOST_PIECES || self.words > MOST_SHARED_WORDS
    }

    /// `None` for signatures that are kept as they are.
    fn row_words(self) -> Option<usize> {
        (self.pieces >= FEWEST_IN_ROWS).then(|| self.pieces.div_ceil(64))
    }

    pub fn stored_words(self) -> usize {
        self.words * self.row_words().map_or(self.pieces, |row_words| 64 * row_words)
    }
}

/// The stripe of some signatures of one size.
pub(super) fn lay_out(shape: Shape, signatures: &[Signature]) -> Vec<Word> {
    let Some(row_words) = shape.row_words() else {
        return signatures.iter().flatten().map(|word| word.to_le_bytes()).collect();
    };
    let mut stripe = vec![[0; 8]; shape.stored_words()];
    for (word, rows) in stripe.chunks_mut(64 * row_words).enumerate() {
        for (column, signatures) in signatures.chunks(64).enumerate() {
            let mut square = [0; 64];
            square.iter_mut().zip(signatures).for_each(|(row, signature)| *row = signature[word]);
            transpose(&mut square);
            rows.chunks_mut(row_words).zip(square).for_each(|(row, bits)| row[column] = bits.to_le_bytes());
        }
    }
    stripe
}

/// Swaps the two off-diagonal quarters of the square, then those of each quarter, and so on.
fn transpose(square: &mut [u64; 64]) {
    for half in [32, 16, 8, 4, 2, 1] {
        let low_halves = u64::MAX / ((1 << half) + 1);
        for rows in square.chunks_exact_mut(2 * half) {
            let (upper, lower) = rows.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> half ^ *lower) & low_halves;
                *upper ^= difference << half;
                *lower ^= difference;
            }
        }
    }
}

/// The places of the bits that are set.
pub(super) fn ones(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.into_iter().enumerate().flat_map(|(at, word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|rest| *rest != 0).map(move |rest| at * 64 + rest.trailing_zeros() as usize)
    })
}

/// A query in the bits of one base and the shards on top of it.
pub(super) enum Test {
    Bits(Bits),
    /// The sharpest first.
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Test {
    /// `None` stands for a test that every piece passes.
    pub fn of(query: &Query, weights: Weights) -> Option<Self> {
        match query {
            Query::Gram(gram) => Some(weights.bits(*gram)).filter(|bits| bits.weight > 0).map(Self::Bits),
            Query::All(parts) => {
                let mut parts: Vec<_> = parts.iter().filter_map(|part| Self::of(part, weights)).collect();
                // Single grams go before equally sharp choices, which cost a pass for each branch.
                parts.sort_by_cached_key(|part| Reverse((part.sharpness(), matches!(part, Self::Bits(_)))));
                (!parts.is_empty()).then_some(Self::All(parts))
            }
            Query::Any(parts) => parts.iter().map(|part| Self::of(part, weights)).collect::<Option<_>>().map(Self::Any),
        }
    }

    /// About how many times it halves the pieces.
    fn sharpness(&self) -> u32 {
        match self {
            Self::Bits(bits) => bits.weight.into(),
            Self::All(parts) => parts.first().map_or(0, Self::sharpness),
            Self::Any(parts) => {
                parts.iter().map(Self::sharpness).min().unwrap_or(0).saturating_sub(parts.len().ilog2())
            }
        }
    }

    /// Shows `passed` the place in the stripe of each piece that passes.
    pub fn apply(&self, shape: Shape, stripe: &[Word], mut passed: impl FnMut(usize)) {
        let Some(row_words) = shape.row_words() else {
            let holders = |bits: Bits, line: Line| {
                let word = |place: usize| u64::from_le_bytes(stripe[place * shape.words + bits.word(shape.words)]);
                let holding = ones([line[0]]).filter(|place| word(*place) & bits.mask == bits.mask);
                short_line(holding.fold(0, |pieces, place| pieces | 1 << place))
            };
            return ones(self.narrow(short_line((1 << shape.pieces) - 1), &holders)).for_each(passed);
        };
        for column in (0..row_words).step_by(LINE_WORDS) {
            let width = LINE_WORDS.min(row_words - column);
            let holders = |bits: Bits, mut line: Line| {
                let rows = &stripe[bits.word(shape.words) * 64 * row_words + column..];
                let mut mask = bits.mask;
                while mask != 0 {
                    let row = &rows[mask.trailing_zeros() as usize * row_words..][..width];
                    line.iter_mut().zip(row).for_each(|(pieces, row)| *pieces &= u64::from_le_bytes(*row));
                    mask &= mask - 1;
                }
                line
            };
            let all = std::array::from_fn(|at| if at < width { u64::MAX } else { 0 });
            ones(self.narrow(all, &holders)).for_each(|place| passed(column * 64 + place));
        }
    }

    /// Those of `line` that pass, where `holders` gives those that hold a gram.
    fn narrow(&self, mut line: Line, holders: &impl Fn(Bits, Line) -> Line) -> Line {
        match self {
            Self::Bits(bits) => holders(*bits, line),
            Self::All(parts) => {
                for part in parts {
                    if line == NONE {
                        break;
                    }
                    line = part.narrow(line, holders);
                }
                line
            }
            Self::Any(parts) => parts.iter().fold(NONE, |passed, part| {
                let more = part.narrow(std::array::from_fn(|at| line[at] & !passed[at]), holders);
                std::array::from_fn(|at| passed[at] | more[at])
            }),
        }
    }
}
