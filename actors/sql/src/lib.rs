//! The database connections of better-mcp.
