ALTER TABLE audit_log ADD COLUMN agent TEXT;

-- A trigger cannot know the agent, so the server writes these rows itself.
DROP TRIGGER IF EXISTS audit_entries_ai;
DROP TRIGGER IF EXISTS audit_entries_au;
DROP TRIGGER IF EXISTS audit_entries_ad;
DROP TRIGGER IF EXISTS audit_tasks_ai;
DROP TRIGGER IF EXISTS audit_tasks_au;
DROP TRIGGER IF EXISTS audit_tasks_ad;
