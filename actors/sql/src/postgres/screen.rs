//! The few functions whose effect neither a read-only transaction nor its rollback stops.
//!
//! PostgreSQL lets any role end its own other sessions, so no role can be relied on to refuse these.

use base::Error;

use super::lexer::{Token, scan};

const REACH_OUTSIDE: [&str; 24] = [
    "pg_terminate_backend",
    "pg_cancel_backend",
    "pg_notify",
    "pg_logical_emit_message",
    "dblink",
    "dblink_*",
    // These need a grant or the REPLICATION attribute, which hosted databases give their admin role.
    "pg_read_file*",
    "pg_read_binary_file",
    "pg_stat_file",
    "pg_ls_*",
    "lo_import",
    "lo_export",
    "pg_reload_conf",
    "pg_rotate_logfile*",
    "pg_switch_wal",
    "pg_promote",
    "pg_stat_reset*",
    "pg_stat_statements_reset",
    "pg_create_*",
    "pg_copy_*",
    "pg_drop_replication_slot",
    "pg_replication_slot_advance",
    "pg_logical_slot_get_*",
    "pg_backup_*",
];

/// These run SQL from a string, where the calls above could hide.
const RUN_STRINGS: [&str; 5] = ["query_to_xml*", "ts_stat", "ts_rewrite", "connectby", "xpath_table"];

/// Before PostgreSQL 16, resetting the first ends read-only mode, and a rollback does not undo `setval`.
const GUARDING_SETTINGS: [&str; 3] = ["transaction_read_only", "role", "session_authorization"];

/// Why the statement is more than a read, if a call in it shows that.
pub fn objection(tokens: &[Token<'_>], confined: bool) -> Option<Error> {
    let objection = |(index, token): (usize, &Token<'_>)| {
        let name = match token {
            Token::Name(name) => name,
            Token::EscapedName if !confined => {
                return Some("A U&\"…\" name cannot be checked; write it plainly".into());
            }
            _ => return None,
        };
        let after = &tokens[index + 1..];
        // `x.f` calls a function of one argument, unless `f` is a column.
        let no_likely_column = name.starts_with("pg_") || matches!(&**name, "ts_stat" | "lo_import");
        let is_call = after.first() == Some(&Token::Symbol('('))
            || (no_likely_column && tokens[..index].last() == Some(&Token::Symbol('.')));
        if !is_call {
            None
        } else if is_among(name, &REACH_OUTSIDE) {
            Some(format!("{name}() reaches outside the transaction"))
        } else if is_among(name, &RUN_STRINGS) && !confined {
            Some(format!("{name}() runs SQL from a string, which cannot be held to reading under this role"))
        } else if name.starts_with("crosstab") && !confined && !passes_harmless_sql(after) {
            Some(format!("{name}() may only be given SQL that is written outright and only reads"))
        } else if name == "set_config" && !sets_harmless_setting(after) {
            Some("set_config() may only set a setting that is named outright and does not guard the read".into())
        } else {
            None
        }
    };
    tokens.iter().enumerate().find_map(objection).map(|why: String| Error::denied(why))
}

/// Whether the arguments are one or two strings, written outright, of SQL that raises no objection.
fn passes_harmless_sql(arguments: &[Token<'_>]) -> bool {
    use Token::{Symbol, Text};
    // A string's kind is not kept, so it is read both as dollar-quoted and with its quotes doubled.
    let is_harmless = |text: &str| {
        !text.contains('\\')
            && [text, &text.replace("''", "'")].iter().all(|sql| objection(&scan(sql).1, false).is_none())
    };
    match arguments {
        [_, Text(only), Symbol(')'), ..] => is_harmless(only),
        [_, Text(first), Symbol(','), Text(second), Symbol(')'), ..] => is_harmless(first) && is_harmless(second),
        _ => false,
    }
}

fn sets_harmless_setting(arguments: &[Token<'_>]) -> bool {
    let [_, Token::Text(setting), Token::Symbol(','), ..] = arguments else { return false };
    !setting.contains('\\') && !GUARDING_SETTINGS.iter().any(|guard| guard.eq_ignore_ascii_case(setting))
}

/// A `*` in a pattern stands for any text.
pub fn is_among(name: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == *pattern,
    })
}
