//! What would mislead a grammar. The groups of these patterns are parsed as blanks.

pub const VARIANCE: &str = r"(?:<|,)\s*(in out|in|out) [A-Z_]";
/// The grammar takes these type parameters for arguments of the type on the line before.
pub const CALL_SIGNATURE: &str = r"^[ \t]+(<\s*(?:const )?[A-Z][^();]*>)\(";

/// The patterns with no group come first, and keep the others off what only looks like noise.
pub const C: &[&str] = &[
    r"#[ \t]*(?:define[ \t]+\w+|(?:undef|if|elif).*)",
    r"\b(?:struct|union|enum)[ \t]+(?:(__packed)\b|__\w+)",
    r"(?:^|\b(?:static|inline|extern|const|typedef)|[(,\t])[ ]?__[a-z_]+[\s*]+\w+[ \t]*[(),;=\[:]",
    // Attributes, as Linux and most libraries spell them.
    r"\b(__read_mostly|__ro_after_init|__init(?:data|const)|__packed\b|__aligned\(\w+\)|_+cacheline_\w+)",
    r"\b(noinline\w*|asmlinkage|notrace|__[a-z_]*(?:[a-su-z]|[a-z]t))\s+[a-z_*]",
    r"\b(__(?:printf|scanf|alloc_size|realloc_size|section)\([^()]*\))",
    r"\b([A-Z][A-Z\d_]*_(?:API|EXPORT|INLINE|NOINLINE|NODISCARD|CONSTEXPR|DEPRECATED)_?)\s+\w",
    r"\b(?:class|struct)\s+([A-Z][A-Z\d_]+)\s+\w+\s*(?:final\s*)?(?:\{|:[^:])",
    r"\)(?:\s*const)?((?:\s+(?:__\w+|[A-Z]+_[A-Z_]+)\([^()\n]*\))+)\s*[{;]",
    // A loop that is a macro, and a comment in a macro of several lines.
    r"^[ \t]+(\w*for_?each\w*\((?:[^();]|\([^();]*\))*\))[ \t]*(?:\{|$)",
    r"(/\*(?:.*\*/.*|[ \w].*[ \t]))\\$",
    // What opens or closes a section.
    r"^([A-Z_]*(?:NAMESPACE|BEGIN|END)[A-Z_]*|[ \t]*Q_OBJECT)$",
    r"\b(friend[ \t]+(?:class|struct)[ \t]+[\w:]+;)",
];
