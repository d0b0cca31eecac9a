//! Text as search sees it. The index and the query go through the same function, so they always agree.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Stands for the gap between two unspaced runs, so that a phrase does not match across it.
const GAP: &str = "· ";

/// Whether `c` belongs to a script that is written without spaces: CJK, and those of South-East Asia.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' // Thai, Lao, Myanmar, Khmer
        | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{31FF}' | '\u{FF66}'..='\u{FF9F}' // kana, Bopomofo
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul
    )
}

/// The marks that writers leave out at will. Others, like Devanagari vowels and the kana's voicing, make another word.
fn is_accent(c: char) -> bool {
    matches!(c,
        '\u{0300}'..='\u{036F}' | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}' | '\u{20D0}'..='\u{20FF}'
        | '\u{FE00}'..='\u{FE2F}' // variation selectors
        | '\u{0591}'..='\u{05C7}' | '\u{064B}'..='\u{065F}' // Hebrew and Arabic points
    ) && is_combining_mark(c)
}

pub fn is_letter_or_digit(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

/// `text` in lower case and without accents.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(*c)).nfc() {
        // Unicode does not take these apart.
        match c {
            'ß' => folded.push_str("ss"),
            'ς' => folded.push('σ'),
            'ı' => folded.push('i'),
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'đ' => folded.push('d'),
            _ => folded.push(c),
        }
    }
    folded
}

/// The folded runs of letters and digits in `text`, each after a space. Each unspaced character stands alone.
pub fn tokens(text: &str) -> String {
    let mut tokens = String::with_capacity(text.len() + 1);
    let (mut after_gap, mut after_unspaced, mut ends_word) = (true, false, false);
    for c in fold(text).chars() {
        if !is_letter_or_digit(c) {
            // Or else `C++` and `C#` would be `c`, the start of countless words.
            ends_word = matches!(c, '+' | '#') && (ends_word || !(after_gap || after_unspaced));
            tokens.extend(ends_word.then_some(c));
            after_gap = true;
            continue;
        }
        let unspaced = is_unspaced(c);
        if after_gap || unspaced || after_unspaced {
            tokens.push(' ');
            if after_gap && unspaced && after_unspaced {
                tokens.push_str(GAP);
            }
        }
        tokens.push(c);
        (after_gap, after_unspaced) = (false, unspaced);
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_folded_words_and_single_unspaced_characters() {
        for (text, expected) in [
            ("Café-Straße, snake_case", " cafe strasse snake case"),
            ("C++ and C# + #1", " c++ and c# 1"),
            ("東京 大阪x", " 東 京 · 大 阪 x"),
        ] {
            assert_eq!(tokens(text), expected);
        }
    }
}
