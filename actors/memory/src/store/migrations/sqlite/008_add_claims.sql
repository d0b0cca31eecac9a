ALTER TABLE tasks ADD COLUMN claimed_by TEXT;
ALTER TABLE tasks ADD COLUMN claim_expires_at TEXT;
ALTER TABLE tasks ADD COLUMN claimant_id TEXT;

CREATE INDEX idx_tasks_claims ON tasks (project_id, claim_expires_at) WHERE claim_expires_at IS NOT NULL;
CREATE INDEX idx_tasks_queue ON tasks (project_id, status, priority);
