-- All that the first ten steps make in SQLite.

CREATE TABLE projects (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL,
    description TEXT COLLATE "C",
    status TEXT COLLATE "C" NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'archived', 'completed')),
    created_at TEXT COLLATE "C" NOT NULL,
    updated_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE sdd_entries (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    section TEXT COLLATE "C" NOT NULL CHECK (section IN ('plan', 'design', 'tasks', 'general')),
    title TEXT COLLATE "C" NOT NULL,
    content TEXT COLLATE "C" NOT NULL DEFAULT '',
    status TEXT COLLATE "C" NOT NULL DEFAULT 'draft' CHECK (status IN ('draft', 'review', 'done')),
    parent_id TEXT COLLATE "C" REFERENCES sdd_entries (id) ON DELETE SET NULL,
    metadata TEXT COLLATE "C",
    created_at TEXT COLLATE "C" NOT NULL,
    updated_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE tasks (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    sdd_entry_id TEXT COLLATE "C" REFERENCES sdd_entries (id) ON DELETE SET NULL,
    title TEXT COLLATE "C" NOT NULL,
    description TEXT COLLATE "C",
    status TEXT COLLATE "C" NOT NULL DEFAULT 'pending'
        CHECK (status IN ('pending', 'in_progress', 'completed', 'cancelled')),
    priority TEXT COLLATE "C" NOT NULL DEFAULT 'medium' CHECK (priority IN ('low', 'medium', 'high', 'critical')),
    created_at TEXT COLLATE "C" NOT NULL,
    updated_at TEXT COLLATE "C" NOT NULL,
    claimed_by TEXT COLLATE "C",
    claim_expires_at TEXT COLLATE "C",
    claimant_id TEXT COLLATE "C"
);

CREATE TABLE classifications (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    classifiable_type TEXT COLLATE "C" NOT NULL CHECK (classifiable_type IN ('project', 'entry', 'task')),
    classifiable_id TEXT COLLATE "C" NOT NULL,
    tag TEXT COLLATE "C" NOT NULL,
    confidence DOUBLE PRECISION NOT NULL CHECK (confidence >= 0 AND confidence <= 1),
    created_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE audit_log (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    entity_type TEXT COLLATE "C" NOT NULL CHECK (entity_type IN ('entry', 'task')),
    entity_id TEXT COLLATE "C" NOT NULL,
    action TEXT COLLATE "C" NOT NULL CHECK (action IN ('created', 'updated', 'deleted')),
    changes TEXT COLLATE "C",
    project_id TEXT COLLATE "C",
    timestamp TEXT COLLATE "C" NOT NULL,
    agent TEXT COLLATE "C"
);

CREATE TABLE file_changes (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    entry_id TEXT COLLATE "C" NOT NULL REFERENCES sdd_entries (id) ON DELETE CASCADE,
    file_path TEXT COLLATE "C" NOT NULL,
    change_type TEXT COLLATE "C" NOT NULL CHECK (change_type IN ('added', 'modified', 'removed')),
    line_start BIGINT,
    line_end BIGINT,
    summary TEXT COLLATE "C" NOT NULL,
    created_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE design_decisions (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    entry_id TEXT COLLATE "C" NOT NULL REFERENCES sdd_entries (id) ON DELETE CASCADE,
    decision TEXT COLLATE "C" NOT NULL,
    rationale TEXT COLLATE "C" NOT NULL,
    alternatives_considered TEXT COLLATE "C",
    created_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE entry_relationships (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    source_entry_id TEXT COLLATE "C" NOT NULL REFERENCES sdd_entries (id) ON DELETE CASCADE,
    target_entry_id TEXT COLLATE "C" NOT NULL REFERENCES sdd_entries (id) ON DELETE CASCADE,
    relationship_type TEXT COLLATE "C" NOT NULL
        CHECK (relationship_type IN ('depends_on', 'implements', 'related_to', 'supersedes')),
    created_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE entry_summaries (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    entry_id TEXT COLLATE "C" PRIMARY KEY REFERENCES sdd_entries (id) ON DELETE CASCADE,
    summary_short TEXT COLLATE "C" NOT NULL,
    summary_dense TEXT COLLATE "C" NOT NULL,
    keywords TEXT COLLATE "C",
    source_hash TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL DEFAULT 1,
    updated_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE memory_facts (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    id TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    entry_id TEXT COLLATE "C" REFERENCES sdd_entries (id) ON DELETE CASCADE,
    kind TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    predicate TEXT COLLATE "C" NOT NULL,
    object TEXT COLLATE "C" NOT NULL,
    weight DOUBLE PRECISION NOT NULL DEFAULT 1,
    source TEXT COLLATE "C" NOT NULL,
    created_at TEXT COLLATE "C" NOT NULL
);

CREATE TABLE workspace_bindings (
    rowid BIGINT GENERATED ALWAYS AS IDENTITY UNIQUE,
    repository TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES projects (id) ON DELETE CASCADE
);

-- The search index. Its rowid is the entry's.
CREATE TABLE fts_entries (
    rowid BIGINT PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    decisions TEXT NOT NULL,
    words TSVECTOR NOT NULL
);
CREATE INDEX idx_fts_entries_words ON fts_entries USING gin (words) WITH (fastupdate = off);

-- An index that ends in the rowid holds its list in order. A name may be too long for a B-tree.
CREATE INDEX idx_projects_name ON projects USING hash (name);
CREATE INDEX idx_entries_project ON sdd_entries (project_id, rowid);
CREATE INDEX idx_entries_section ON sdd_entries (project_id, section, rowid);
CREATE INDEX idx_entries_parent ON sdd_entries (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX idx_tasks_project ON tasks (project_id, rowid);
CREATE INDEX idx_tasks_entry ON tasks (sdd_entry_id) WHERE sdd_entry_id IS NOT NULL;
CREATE INDEX idx_tasks_claims ON tasks (project_id, claim_expires_at) WHERE claim_expires_at IS NOT NULL;
CREATE INDEX idx_tasks_queue ON tasks (project_id, status, priority, rowid);
CREATE INDEX idx_classifications_target ON classifications (classifiable_type, classifiable_id);
CREATE INDEX idx_file_changes_entry ON file_changes (entry_id);
CREATE INDEX idx_design_decisions_entry ON design_decisions (entry_id);
CREATE INDEX idx_entry_relationships_source ON entry_relationships (source_entry_id);
CREATE INDEX idx_entry_relationships_target ON entry_relationships (target_entry_id);
CREATE INDEX idx_audit_entity_id ON audit_log (entity_id, rowid);
CREATE INDEX idx_audit_project ON audit_log (project_id, rowid);
CREATE INDEX idx_audit_project_tasks ON audit_log (project_id, rowid) WHERE entity_type = 'task';
CREATE INDEX idx_memory_facts_project ON memory_facts (project_id, rowid);
CREATE INDEX idx_memory_facts_entry ON memory_facts (entry_id);
CREATE INDEX idx_memory_facts_project_rare ON memory_facts (project_id, kind, rowid)
    WHERE kind != 'section' AND kind != 'status';
