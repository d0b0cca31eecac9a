//! The entries and tasks of better-mcp.
