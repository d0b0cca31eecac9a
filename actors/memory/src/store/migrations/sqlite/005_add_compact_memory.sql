CREATE TABLE IF NOT EXISTS entry_summaries (
    entry_id TEXT PRIMARY KEY REFERENCES sdd_entries (id) ON DELETE CASCADE,
    summary_short TEXT NOT NULL,
    summary_dense TEXT NOT NULL,
    keywords TEXT,
    source_hash TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    updated_at TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS memory_facts (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    entry_id TEXT REFERENCES sdd_entries (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    weight REAL NOT NULL DEFAULT 1,
    source TEXT NOT NULL,
    created_at TEXT NOT NULL
);
