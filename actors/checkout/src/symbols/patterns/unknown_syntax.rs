//! Lines of valid code in which a grammar finds an error. Each has an example in the tests.

/// A macro can make anything valid.
pub const C: &[&str] = &[""];

pub const SCRIPT: &[&str] = &[
    r"\bimport\s+(defer|source)\b|\bexport\s+type\s+\*|\b(with|assert)\s*\{|\bimport\(",
    r"\b(using|accessor|abstract)\b|\b(let|const|var|as)\s+as\b|\bexport\s*\{.*\bdefault\b",
    // Keywords as names.
    r"\w\s+as\s+[a-z]+\s*(,|\}|$)|^\s*(in|instanceof)\??:",
    r"\bexport\s+default\s+function\s*\(.*\):|\bkeyof\s+readonly\b|\bglobal\s*\{",
    // An ampersand in JSX.
    r"[\w\[>]&[^&]|[^&]&[\w>]|\w &[ \w].*</|^[^=;{}&]*&[^=;{}&]*$",
    // Type arguments of a tagged template, and escapes in a template.
    r">`|`.*\\",
    // Type parameters on a line of their own.
    r"^\s*(<|>\()|\)\s*(:|=>).*<$",
];

pub const PYTHON: &[&str] = &[
    r"\b(def|class|type)\s+\w+\[|^\s*\**[A-Z]\w*(:.*)? = .*,$",
    r"^\s*lazy\s",
    r"\{.*:=.*\}",
    // An expression that goes on with less indentation.
    r"[.+\-*/%|&]\s*$|\b(and|or|not|in|if|else)\s*$",
];

pub const RUST: &[&str] = &[
    r"\b(unsafe\s+extern|safe|macro|auto|box|raw|try|gen|super\s+let)\b",
    r"\b(impl\s*(<.*>\s*)?const|const\s+trait|impl\()|\[const\]|~|\btrait\s[^{]*=|\bdyn\s+'",
    r"\bwhere(\s+\(|$)|^\s*\(\):|\btype\s+\w+;",
    r"\$|#\[|\b(str|bool|char|[iuf]\d+)!",
];

pub const GO: &[&str] = &[r"\b(new|make)\(", r"^func\s*\(.*\)\s*\w+\[|;\s*func\s*\(.*\)\s*\w+\["];

pub const JAVA: &[&str] =
    &[r"\bimport\s+module\b|\b(super|this)\(|\bcase\s.*(\b_\b|\bfinal\b|\()|\binstanceof\s[\w.]+\(|@.*\.\.\."];

pub const CSHARP: &[&str] =
    &[r"^\s*#|\b(extension|allows|operator|partial|async|await|unsafe|scoped)\b|\*\s*\(|\?[.\[].*=|= \["];

pub const RUBY: &[&str] = &[r"\bdef\s.*\s=\s|\?\w+:|^\s*(&&|\|\|)"];
