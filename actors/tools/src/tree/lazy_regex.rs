//! Regexes that are quick to make. `grep` and `globset` spend up to milliseconds on building a full DFA, which pays
//! over a whole tree but would be most of a call that an index answers.

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_syntax::hir::Hir;

const LARGEST_PROGRAM: usize = 32 << 20;

/// Fails with the cause.
pub(super) fn compile(pattern: &Hir) -> Result<Regex, String> {
    let config = Regex::config().utf8_empty(false).which_captures(WhichCaptures::Implicit).dfa(false).onepass(false);
    let config = config.nfa_size_limit(Some(LARGEST_PROGRAM)).hybrid_cache_capacity(LARGEST_PROGRAM);
    Regex::builder().configure(config).build_from_hir(pattern).map_err(|cause| {
        cause.size_limit().map_or(cause.to_string(), |limit| {
            format!("it compiles to more than the size limit of {} MiB", limit >> 20)
        })
    })
}
