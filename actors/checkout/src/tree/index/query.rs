//! What a regex demands of the grams of a line that it matches.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::grams::{Gram, Window};
use crate::tree::regexes::can_break_line;

/// Past this many ways to spell the last few bytes, the earlier of them are forgotten.
const MOST_SPELLINGS: usize = 24;
/// More rounds of a repetition than this bring no new gram.
const MOST_ROUNDS: u32 = 4;
/// Nested repetitions multiply the work; past this many steps the rest of a pattern demands nothing.
const MOST_STEPS: usize = 5000;

/// A condition that some line of every match meets. It admits too much, never too little.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Query {
    Gram(Gram),
    /// With no parts, it demands nothing.
    All(Vec<Query>),
    Any(Vec<Query>),
}

const NOTHING: Query = Query::All(Vec::new());

impl Query {
    pub fn of(pattern: &Hir) -> Self {
        let mut steps = 0;
        let mut reading = Reading::after(vec![Window::default()], &mut steps);
        reading.read(pattern);
        reading.finish()
    }

    fn all(parts: Vec<Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| if let Self::All(parts) = part { parts } else { vec![part] });
        Self::All(distinct(flat.collect()))
    }

    fn any(parts: Vec<Self>) -> Self {
        let mut parts = distinct(parts);
        match parts.len() {
            _ if parts.contains(&NOTHING) => NOTHING,
            0 | 1 => parts.pop().unwrap_or(NOTHING),
            _ => Self::Any(parts),
        }
    }

    /// The fewest grams that satisfy it.
    fn strength(&self) -> usize {
        match self {
            Self::Gram(_) => 1,
            Self::All(parts) => parts.iter().map(Self::strength).sum(),
            Self::Any(parts) => parts.iter().map(Self::strength).min().unwrap_or(0),
        }
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}

/// A pattern read from left to right.
struct Reading<'a> {
    /// Every way that the line can end so far, as far back as that is known.
    tails: Vec<Window>,
    demands: Vec<Query>,
    /// The demands on earlier lines. A signature covers only some lines of a file, so just one line's can be used.
    earlier_lines: Vec<Query>,
    steps: &'a mut usize,
}

impl<'a> Reading<'a> {
    fn after(tails: Vec<Window>, steps: &'a mut usize) -> Self {
        Self { tails, demands: Vec::new(), earlier_lines: Vec::new(), steps }
    }

    fn finish(mut self) -> Query {
        self.end_line();
        self.earlier_lines.into_iter().max_by_key(Query::strength).unwrap_or(NOTHING)
    }

    fn end_line(&mut self) {
        self.earlier_lines.push(Query::all(std::mem::take(&mut self.demands)));
        self.forget();
    }

    fn forget(&mut self) {
        self.tails = vec![Window::default()];
    }

    /// Passes over text that is only known to match `pattern`, any number of times.
    fn skip(&mut self, pattern: &Hir) {
        if can_break_line(pattern) { self.end_line() } else { self.forget() }
    }

    fn read(&mut self, pattern: &Hir) {
        *self.steps += 1;
        if *self.steps > MOST_STEPS {
            return self.end_line();
        }
        match pattern.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Capture(capture) => self.read(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.read(part)),
            HirKind::Alternation(branches) => self.branch(branches),
            HirKind::Literal(literal) => {
                for byte in &literal.0 {
                    if *byte == b'\n' { self.end_line() } else { self.spell(&[vec![*byte]]) }
                }
            }
            HirKind::Class(class) => match spellings(class).filter(|_| !can_break_line(pattern)) {
                Some(spellings) => self.spell(&spellings),
                None => self.skip(pattern),
            },
            HirKind::Repetition(repetition) => match (repetition.min, repetition.max) {
                (0, Some(1)) => self.branch(&[Hir::empty(), (*repetition.sub).clone()]),
                (min, max) => {
                    let rounds = min.min(MOST_ROUNDS);
                    (0..rounds).for_each(|_| self.read(&repetition.sub));
                    if max != Some(rounds) {
                        self.skip(&repetition.sub);
                        // Whatever the number of rounds, the last one comes right before what follows.
                        if min > 0 {
                            self.read(&repetition.sub);
                        }
                    }
                }
            },
        }
    }

    fn branch(&mut self, branches: &[Hir]) {
        let breaks_line = branches.iter().any(can_break_line);
        let (mut tails, mut demands) = (Vec::new(), Vec::new());
        for branch in branches {
            let mut reading = Reading::after(self.tails.clone(), self.steps);
            reading.read(branch);
            tails.append(&mut reading.tails);
            demands.push(reading.finish());
        }
        if breaks_line {
            self.end_line();
            self.earlier_lines.push(Query::any(demands));
        } else {
            self.demands.push(Query::any(demands));
            self.tails = distinct(tails);
        }
    }

    /// Reads one of several short byte strings.
    fn spell(&mut self, spellings: &[Vec<u8>]) {
        *self.steps += 1;
        for kept in [2, 1, 0] {
            if self.tails.len() * spellings.len() > MOST_SPELLINGS {
                let shorten = |tail: &Window| if kept == 0 { Window::default() } else { tail.last(kept) };
                self.tails = distinct(self.tails.iter().map(shorten).collect());
            }
        }
        let (mut tails, mut demands) = (Vec::new(), Vec::new());
        for (tail, spelling) in self.tails.iter().flat_map(|tail| spellings.iter().map(move |bytes| (tail, bytes))) {
            let (mut window, mut grams) = (*tail, Vec::new());
            for byte in spelling {
                window = window.then(*byte);
                grams.extend(window.grams().map(Query::Gram));
            }
            tails.push(window.last(3));
            demands.push(Query::all(grams));
        }
        self.demands.push(Query::any(demands));
        self.tails = distinct(tails);
    }
}

/// The members of a small class, with ASCII case folded.
fn spellings(class: &Class) -> Option<Vec<Vec<u8>>> {
    let members: Box<dyn Iterator<Item = Vec<u8>>> = match class {
        Class::Unicode(class) => Box::new(
            class.iter().flat_map(|range| range.start()..=range.end()).map(|member| member.to_string().into_bytes()),
        ),
        Class::Bytes(class) => {
            Box::new(class.iter().flat_map(|range| range.start()..=range.end()).map(|byte| vec![byte]))
        }
    };
    let members: Vec<_> = members.take(MOST_SPELLINGS + 1).map(|member| member.to_ascii_lowercase()).collect();
    (1..=MOST_SPELLINGS).contains(&members.len()).then(|| distinct(members))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::regexes::within_line;

    fn pick<'a>(random: &mut fastrand::Rng, options: &[&'a str]) -> &'a str {
        options[random.usize(..options.len())]
    }

    fn random_pattern(random: &mut fastrand::Rng, depth: u32) -> String {
        let part = |random: &mut fastrand::Rng| match random.u8(..if depth == 0 { 1 } else { 5 }) {
            0..=2 => {
                pick(random, &["a", "b", "ab", "kab", "s", "é", "[ab]", ".", r"\s", r"\n", r"\b", "[^a]", "$"]).into()
            }
            3 => format!("({}|{})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
            _ => format!(
                "({}){}",
                random_pattern(random, depth - 1),
                pick(random, &["?", "*", "+", "{2}", "{2,3}", "{5}"])
            ),
        };
        (0..random.usize(1..5)).map(|_| part(random)).collect()
    }

    fn admits(query: &Query, line: &str) -> bool {
        let windows = line.bytes().scan(Window::default(), |window, byte| {
            *window = window.then(byte);
            Some(*window)
        });
        is_met(query, &windows.flat_map(Window::grams).collect::<Vec<_>>())
    }

    fn is_met(query: &Query, grams: &[Gram]) -> bool {
        match query {
            Query::Gram(gram) => grams.contains(gram),
            Query::All(parts) => parts.iter().all(|part| is_met(part, grams)),
            Query::Any(parts) => parts.iter().any(|part| is_met(part, grams)),
        }
    }

    #[test]
    fn some_line_of_every_match_is_admitted() {
        let mut random = fastrand::Rng::with_seed(6);
        let (mut matched, mut ruled_out) = (0, 0);
        for _ in 0..400 {
            let pattern = format!("(?m{}){}", pick(&mut random, &["", "i"]), random_pattern(&mut random, 2));
            let (regex, hir) = (regex::Regex::new(&pattern).unwrap(), regex_syntax::parse(&pattern).unwrap());
            let (within_line, across_lines) = (within_line(&hir).map(|hir| Query::of(&hir)), Query::of(&hir));
            for _ in 0..60 {
                let letters = ["a", "b", "ab", "ab", "kab", "\u{212A}AB", "s", "ſ", "é", "É", " ", "\n"];
                let text: String = (0..12).map(|_| pick(&mut random, &letters)).collect();
                for line in text.split('\n') {
                    let admitted = within_line.as_ref().is_none_or(|query| admits(query, line));
                    assert!(admitted || !regex.is_match(line), "{pattern} in {line:?}");
                }
                let admitted = text.split('\n').any(|line| admits(&across_lines, line));
                assert!(admitted || !regex.is_match(&text), "{pattern} in {text:?}");
                matched += usize::from(regex.is_match(&text));
                ruled_out += usize::from(!admitted);
            }
        }
        assert!(matched > 2000 && ruled_out > 2000, "{matched} matched, {ruled_out} ruled out");
    }
}
