-- Both are JSON arrays.
ALTER TABLE tasks ADD COLUMN blocked_by TEXT NOT NULL DEFAULT '[]';
ALTER TABLE tasks ADD COLUMN notes TEXT NOT NULL DEFAULT '[]';

-- The column and the table are derived from blocked_by.
ALTER TABLE tasks ADD COLUMN open_blockers INTEGER NOT NULL DEFAULT 0;
CREATE TABLE task_blockers (
    task_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    blocker_id TEXT NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    PRIMARY KEY (task_id, blocker_id)
);
CREATE INDEX idx_task_blockers_blocker ON task_blockers (blocker_id);

DROP INDEX idx_tasks_queue;
CREATE INDEX idx_tasks_queue ON tasks (project_id, status, priority, open_blockers);
CREATE INDEX idx_tasks_entry_status ON tasks (sdd_entry_id, status) WHERE sdd_entry_id IS NOT NULL;
