//! Compiling a parsed regex, and what it has to do with line breaks.

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition,
};

const LARGEST_PROGRAM: usize = 32 << 20;

/// Makes a regex quickly, or fails with the cause. `grep` and `globset` spend up to milliseconds on building a full
/// DFA, which pays over a whole tree but would be most of a call that an index answers.
pub(super) fn compile(pattern: &Hir) -> Result<Regex, String> {
    compile_with(pattern, WhichCaptures::Implicit)
}

/// [`compile`], for a regex that also reports its groups.
pub fn compile_with_groups(pattern: &Hir) -> Result<Regex, String> {
    compile_with(pattern, WhichCaptures::All)
}

fn compile_with(pattern: &Hir, groups: WhichCaptures) -> Result<Regex, String> {
    let config = Regex::config().utf8_empty(false).which_captures(groups).dfa(false).onepass(false);
    let config = config.nfa_size_limit(Some(LARGEST_PROGRAM)).hybrid_cache_capacity(LARGEST_PROGRAM);
    Regex::builder().configure(config).build_from_hir(pattern).map_err(|cause| {
        cause.size_limit().map_or(cause.to_string(), |limit| {
            format!("it compiles to more than the size limit of {} MiB", limit >> 20)
        })
    })
}

/// The pattern with line breaks taken out of its classes. `None` when it spells one out.
pub fn within_line(pattern: &Hir) -> Option<Hir> {
    let each = |parts: &[Hir]| parts.iter().map(within_line).collect::<Option<_>>();
    Some(match pattern.kind() {
        HirKind::Literal(text) if text.0.contains(&b'\n') => return None,
        HirKind::Empty | HirKind::Literal(_) | HirKind::Look(_) => pattern.clone(),
        HirKind::Class(class) => {
            let mut class = class.clone();
            match &mut class {
                Class::Unicode(class) => class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')])),
                Class::Bytes(class) => class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')])),
            }
            Hir::class(class)
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(Repetition { sub: within_line(&repetition.sub)?.into(), ..*repetition })
        }
        HirKind::Capture(capture) => within_line(&capture.sub)?,
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(branches) => Hir::alternation(each(branches)?),
    })
}

/// The pattern with each line break that it spells out matching a CRLF too.
pub fn with_any_line_end(pattern: &Hir) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(with_any_line_end).collect();
    let part = |byte: &u8| {
        let cr = Repetition { min: 0, max: Some(1), greedy: true, sub: Hir::literal(*b"\r").into() };
        (*byte == b'\n').then(|| Hir::repetition(cr)).into_iter().chain([Hir::literal([*byte])])
    };
    match pattern.kind() {
        HirKind::Literal(text) => Hir::concat(text.0.iter().flat_map(part).collect()),
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => pattern.clone(),
        HirKind::Repetition(repetition) => {
            Hir::repetition(Repetition { sub: with_any_line_end(&repetition.sub).into(), ..*repetition })
        }
        HirKind::Capture(group) => {
            Hir::capture(Capture { sub: with_any_line_end(&group.sub).into(), name: group.name.clone(), ..*group })
        }
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(branches) => Hir::alternation(each(branches)),
    }
}

/// Whether a match can hold a line break.
pub fn can_break_line(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.contains(&b'\n'),
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&'\n'))
        }
        HirKind::Class(Class::Bytes(class)) => class.iter().any(|range| (range.start()..=range.end()).contains(&b'\n')),
        other => other.subs().iter().any(can_break_line),
    }
}
