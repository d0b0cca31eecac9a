//! One working tree of better-mcp: its files, journal, search and git.
