-- The search table is made anew, with the other derived rows, after the last migration.
DROP TRIGGER IF EXISTS fts_entries_ai;
DROP TRIGGER IF EXISTS fts_entries_au;
DROP TRIGGER IF EXISTS fts_entries_ad;
DROP TABLE IF EXISTS fts_entry_summaries;

-- Each index costs every write a page, so only those that a query needs stay.
DROP INDEX IF EXISTS idx_audit_entity;
DROP INDEX IF EXISTS idx_audit_timestamp;
DROP INDEX IF EXISTS idx_classifications_tag;
DROP INDEX IF EXISTS idx_entry_summaries_updated_at;
DROP INDEX IF EXISTS idx_memory_facts_kind;

-- An index ends in the rowid, so each of these holds its list in order.
CREATE INDEX IF NOT EXISTS idx_projects_name ON projects (name);
CREATE INDEX IF NOT EXISTS idx_entries_project ON sdd_entries (project_id);
CREATE INDEX IF NOT EXISTS idx_entries_section ON sdd_entries (project_id, section);
CREATE INDEX IF NOT EXISTS idx_entries_parent ON sdd_entries (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS idx_tasks_project ON tasks (project_id);
CREATE INDEX IF NOT EXISTS idx_tasks_entry ON tasks (sdd_entry_id);
CREATE INDEX IF NOT EXISTS idx_classifications_target ON classifications (classifiable_type, classifiable_id);
CREATE INDEX IF NOT EXISTS idx_file_changes_entry ON file_changes (entry_id);
CREATE INDEX IF NOT EXISTS idx_design_decisions_entry ON design_decisions (entry_id);
CREATE INDEX IF NOT EXISTS idx_entry_relationships_source ON entry_relationships (source_entry_id);
CREATE INDEX IF NOT EXISTS idx_entry_relationships_target ON entry_relationships (target_entry_id);
CREATE INDEX IF NOT EXISTS idx_audit_entity_id ON audit_log (entity_id);
CREATE INDEX IF NOT EXISTS idx_audit_project ON audit_log (project_id);
CREATE INDEX IF NOT EXISTS idx_memory_facts_project ON memory_facts (project_id);
CREATE INDEX IF NOT EXISTS idx_memory_facts_entry ON memory_facts (entry_id);

-- Rows that may be few among many. Adding an entry touches none of these.
CREATE INDEX IF NOT EXISTS idx_audit_tasks ON audit_log (entity_type) WHERE entity_type = 'task';
CREATE INDEX IF NOT EXISTS idx_audit_project_tasks ON audit_log (project_id, entity_type) WHERE entity_type = 'task';
CREATE INDEX IF NOT EXISTS idx_memory_facts_rare ON memory_facts (kind) WHERE kind != 'section' AND kind != 'status';
CREATE INDEX IF NOT EXISTS idx_memory_facts_project_rare ON memory_facts (project_id, kind)
    WHERE kind != 'section' AND kind != 'status';
