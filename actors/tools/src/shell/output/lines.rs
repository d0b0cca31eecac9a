//! Choosing lines of the kept output, a page at a time.

use base::budget::{fit_text, json_chars};
use base::text::count_lines;
use regex::Regex;

use super::Snapshot;

pub struct LineFilter {
    /// Lines of each stream to skip.
    pub offset: usize,
    pub pattern: Option<Regex>,
    /// Of the lines that are left, only this many at the end.
    pub tail: Option<usize>,
}

pub struct Page {
    pub texts: [String; 2],
    /// How many lines each stream has, with those dropped and without one that may still grow.
    pub line_counts: [usize; 2],
    /// Where the next page starts.
    pub next_offset: Option<usize>,
    /// Whether some of the lines asked for are missing or shortened.
    pub cut: bool,
}

/// The number of lines before a line, and its text.
type Line<'a> = (usize, &'a str);

impl LineFilter {
    pub fn page(&self, streams: &[Snapshot; 2], running: bool, budget: usize) -> Page {
        let stretches = streams.each_ref().map(Snapshot::stretches);
        let line_counts = stretches
            .each_ref()
            .map(|parts| parts.last().map_or(0, |(before, text)| before + count_lines(text.as_bytes())));
        let mut queues = [0, 1].map(|index| self.candidates(&stretches[index], line_counts[index]).peekable());
        let mut chosen = [Vec::new(), Vec::new()];
        let (mut room, mut shortened) = (budget, false);
        // Both streams advance together, so that one offset continues both.
        let stopped_at = loop {
            let Some(step) = queues.iter_mut().filter_map(|queue| Some(queue.peek()?.0)).min() else { break None };
            let lines = queues.each_mut().map(|queue| queue.next_if(|(at, _)| *at == step).map(|(_, line)| line));
            let cost: usize = lines.iter().flatten().map(json_chars).sum();
            if cost > room && room < budget {
                break Some(step);
            }
            let share = if cost > room { room / lines.iter().flatten().count() } else { usize::MAX };
            shortened |= cost > room;
            room = room.saturating_sub(cost);
            for (chosen, line) in chosen.iter_mut().zip(lines) {
                chosen.extend(line.map(|line| self.window(line, share)));
            }
        };
        if self.tail.is_some() {
            chosen.iter_mut().for_each(|lines| lines.reverse());
        }
        let is_open = |(_, text): &(usize, String)| running && !text.is_empty() && !text.ends_with('\n');
        Page {
            texts: chosen.map(|lines| lines.join("\n")),
            line_counts: [0, 1].map(|at| line_counts[at] - usize::from(stretches[at].last().is_some_and(is_open))),
            next_offset: stopped_at.filter(|_| self.tail.is_none()),
            cut: shortened || stopped_at.is_some(),
        }
    }

    /// The wanted lines in the order in which they get room. Each has a rising number that keeps both streams in step.
    fn candidates<'a>(
        &'a self,
        stretches: &'a [(usize, String)],
        count: usize,
    ) -> Box<dyn Iterator<Item = Line<'a>> + 'a> {
        let wanted = |(before, line): &Line| {
            *before >= self.offset && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(line))
        };
        let Some(tail) = self.tail else {
            let lines = stretches.iter().flat_map(|(before, text)| (*before..).zip(text.split_terminator('\n')));
            return Box::new(lines.filter(wanted));
        };
        let backwards = stretches.iter().rev().enumerate().flat_map(move |(index, (before, text))| {
            let end = if index == 0 { count } else { before + count_lines(text.as_bytes()) };
            (0..end).rev().zip(text.rsplit_terminator('\n'))
        });
        Box::new(backwards.filter(wanted).take(tail).map(|(_, line)| line).enumerate())
    }

    /// As much of a line as fits: from just before the match, if there is a pattern.
    fn window<'a>(&self, line: &'a str, budget: usize) -> &'a str {
        if fit_text(line, budget).len() == line.len() {
            return line;
        }
        let found = self.pattern.as_ref().and_then(|pattern| pattern.find(line));
        let start = found.map_or(0, |found| found.start().saturating_sub(budget / 20));
        fit_text(&line[line.floor_char_boundary(start)..], budget)
    }
}
