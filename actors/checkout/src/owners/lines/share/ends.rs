//! Ending each line as its new place needs: with a line break, and with or without a list's separator.

use super::{Division, Share, Source};
use crate::owners::lines::alignment::Gap;
use crate::owners::lines::shape::split_separator;

impl<'a> Division<'a> {
    /// How the items of a list end, and its last one, if the gap appends to a list in which those differ.
    fn separators(&self, gap: &Gap) -> Option<[&'a [u8]; 2]> {
        let [text, last, _] = split_separator(self.old[gap.old.clone().last()?]);
        let mut added = self.new[gap.new.clone()].iter().map(|line| split_separator(line));
        let ends_the_list = added.next_back()?[1] == last;
        added
            .find(|[same, inner, _]| ends_the_list && *same == text && *inner != last)
            .map(|[_, inner, _]| [inner, last])
    }

    pub(super) fn share(&self, mut sources: Vec<Source>, lines: &[&[u8]]) -> Share {
        let ending_of =
            |text: &[&[u8]]| if text.first().is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
        // The others may have converted the line endings of the whole file.
        let keeps_endings = sources.iter().any(|source| source.0.is_some() && source.1.is_none())
            && sources.iter().all(|source| source.0.is_none() || source.1.is_none());
        let ending = ending_of(if keeps_endings { self.old } else { self.new });
        let converts = keeps_endings && ending != ending_of(self.new);
        let mut content = Vec::new();
        for (position, &line) in lines.iter().enumerate() {
            let [text, separator, rest] = split_separator(line);
            let separator = self.separator_at(&sources[position..], separator);
            let lacks_ending = !line.ends_with(b"\n") && position + 1 < lines.len();
            let is_converted = converts && sources[position].0.is_none() && line.ends_with(b"\n");
            let start = content.len();
            content.extend(
                [text, separator, if lacks_ending || is_converted { ending.as_bytes() } else { rest }].concat(),
            );
            if content[start..] != *line {
                sources[position] = (None, None);
            }
        }
        Share { content, sources }
    }

    /// For the first of these lines. One that is the last of its list in the share alone ends so, and the other way round.
    fn separator_at(&self, sources: &[Source], own: &'a [u8]) -> &'a [u8] {
        let is_followed = sources.get(1).is_some_and(|next| next.0.is_none());
        let (gap, was_last) = match sources[0] {
            (Some(old), None) => self.gap_of_old(old).map(|gap| (gap, old + 1 == gap.old.end)),
            (None, Some(new)) => self
                .gaps
                .get(self.gaps.partition_point(|gap| gap.new.end <= new))
                .map(|gap| (gap, new + 1 == gap.new.end)),
            _ => None,
        }
        .unzip();
        let is_last = sources.get(1).is_none_or(|next| next.0.is_some() && next.1.is_some());
        let has_moved = was_last.is_some_and(|was_last| if was_last { is_followed } else { is_last });
        match gap.filter(|_| has_moved).and_then(|gap| self.separators(gap)) {
            Some([inner, last]) if is_last && own == inner => last,
            Some([inner, last]) if !is_last && own == last => inner,
            _ => own,
        }
    }
}
