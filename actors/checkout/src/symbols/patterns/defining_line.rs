//! What each line has that defines `NAME`. One that matches too much costs time, and one that matches too little loses
//! definitions, which `benches/symbols.py` counts.
//!
//! A part that starts with `!` is an exception: a line that it matches defines nothing. A name with no small letter
//! is also tried as `CAPITALS`.

pub const PYTHON: &[&str] = &[
    r"\b(def|class|type)\s+NAME",
    r"(^|[=;:])\s*NAME\s*(:|=[^=]|=$)",
    // One of several that are assigned at once.
    r"^\s*\(?\s*(\w+,\s*)*NAME[\w\s,*]*\)?\s*=[^=]|^\s+NAME,?$",
];

pub const RUST: &[&str] = &[
    r"\b(fn|struct|enum|union|trait|type|mod|const|static(\s+mut)?|macro_rules\s*!)\s*(r#)?NAME",
    // A variant.
    r"^\s*(#\[.*\]\s*)?(\w+,\s*)*NAME\s*(\(.*\)|\{.*\}|=\s[^;]*)?\s*(,[\w\s,]*|[({])?\s*(/[/*].*)?$",
    r"\benum\b.*\{.*NAME",
];

pub const GO: &[&str] = &[
    r"\b(func|type|var|const)\s+(\(.*\)\s*|(\w+,\s*)*)NAME",
    // In a group, or in an interface.
    r"(^|;|\b(type|var|const)\s*\()\s*(\w+,\s*)*NAME(\s*$|\s+[^\s:]|[(\[,])",
    r"\binterface\s*\{.*NAME",
];

pub const RUBY: &[&str] = &[
    r"\b(def|class|module|alias)\s+[\w.:]*NAME",
    r"\b(attr_\w+|alias_method|define_method)\b.*:NAME",
    r"^\s*(:\w+,\s*)*:NAME",
    r"NAME\s*=([^=>~]|$)",
];

pub const SCRIPT: &[&str] = &[
    r"\b(function|class|interface|enum|type|namespace|module|const|let|var)\b[\s*\w.]*(['\x22].*)?NAME",
    r"(^|[{,;]|\*/)\s*(@\S+\s+)*(\w+\s+)*\*?\s*['\x22]?NAME['\x22]?\??\s*[(<]",
    r"NAME['\x22]?[?!]?\s*(:[^=]*)?[:=]\s*(async|function|[(<]|[\w$]+\s*=>|$)",
    r"(^|,)\s*NAME\s*([:=,;}]|$|/[/*])",
    r"\bexport\s+NAME|\b(enum\s.*\{|export\s+(const|let)\s*[{\[]).*NAME|^\s*\w+:\s*NAME,?$",
    r"!\b(return|else|await|throw|case|new)\s+NAME",
    r"['\x22\[].*NAME.*['\x22\]]\s*([(<]|:\s*(async|function|\(|\w+\s*=>))",
];

/// In these languages a name follows its type or a keyword, unless it starts a line.
pub const TYPED: &[&str] = &[
    r"([\w>\]?*)]\s+|~)NAME\s*([(<{=;:\[]|$|/[/*]|\b(extends|implements|permits|where)\b)",
    r"\b(namespace|operator)\b.*NAME",
    // A member of an interface, implemented under that interface's name.
    r"^\s*[\w.<>\[\]?(), ]*[\w>\]?)]\s+[\w.<>, ]+\.NAME",
    r"^\s*(/\*.*\*/\s*)?NAME\s*([(<{=].*[^;\s])?\s*[({]?\s*$",
    r"^\s*NAME\s*[=;]",
    // A member of an enum.
    r"\benum\b.*\{.*NAME|^\s*(\[.*\]\s*)?(\w+,\s*)*NAME\s*(=[^;]*|,[\w\s,;]*)?(/[/*].*)?$",
    r"^\s*(@\w+\s+|/\*.*\*/\s*)?(\w+(\(.*\))?,\s*)*CAPITALS",
    // A constructor on one line.
    r"^\s*NAME\s*\(.*\)\s*(\{|=>|:)",
    r"\b(static|const)\b.*NAME",
    r"!\b(return|else|await|throw|case|= new)\s+NAME",
];

pub const C: &[&str] = &[
    r"#\s*define\s+NAME",
    r"^[^/*(]*\b(struct|union|enum)\s+(\w+(\(.*\))?\s+)*NAME\s*([{:]|$|/[/*])",
    r"\btypedef\b([^(]|\w\([^()]*\))*NAME\s*([;,\[(]|$|\s__)",
    r"\btypedef\b.*\(([\w\s]*\*[\w\s]*|\s*)NAME\s*(\)\s*(\(|$)|\[)",
    r"\}([\s\w,*]|\(\(.*\)\)|\(\w+\))*NAME\s*([;,\[=]|\s__|$)",
    // A function or a variable at the top level.
    r"(^\w|^\*|^__\w+\(.*\)|^\s+(static|extern|inline)\s)([^(={]|__\w+\s*\([^=]*\))*NAME\s*([(\[=;,]|$|/[/*]|\s__\w+(\(\w*\))?\s*[=;])",
    r"^NAME\s*[(\[=;]",
    r"^\s*static\s+[A-Z][A-Z\d_]*\(NAME\)",
    r"^(\w[^(=]*)?\(\s*(\*[\w\s*]*NAME\s*[)\[(]|NAME\s*\)\s*\()",
    // An enumerator.
    r"^\s*(/\*.*\*/\s*)?(\w+\s*(=([^,(]|\(.*\))*)?,\s*)*NAME\s*(=([^;=][^;]*)?|,[\w\s,]*(=[^;]*)?)?(\}.*|/[/*].*)?$",
    r"\benum\b[^(]*\{.*NAME",
    r"!^\s+NAME\s*=\s*[a-z_]\w*\([^)]*$",
    r"!^(struct|union|class)\s+NAME\s*;",
    r"!^((static|extern|inline|const)\s+)+NAME[\s*]*$",
];

/// Beside those of C.
pub const CPP: &[&str] = &[
    r"^[^/*]*\b(class|struct|namespace)\s[^*&,]*NAME\s*([{:<]|$|/[/*]|final\b|\s[A-Z_]+\b)",
    r"\b(using|concept)\s+NAME\s*(=|$)",
    r"^\s*([\w\[:>].*)?(\w\s+[*&]*|[\w>]\s*[*&]+\s*|[^-]>\s+)(\w+::)*NAME\s*(<.*>\s*)?[(={\[]",
    r"(^\S.*::|>::|~)NAME\s*(<.*>\s*)?\(",
    r"^\s*NAME\s*(\(|;)",
    r"!\b(return|else|throw|case|= new)\s+NAME",
];
