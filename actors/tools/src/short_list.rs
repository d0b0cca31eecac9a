//! What the tool list of `--compact` leaves out: all that everyday work does not need, and no refusal or notice names.

use base::toolset::Toolset;
use runtime::entry::{Entry, ShortListing};

/// A hand-off needs these.
const MEMORY_TOOLS: &[&str] =
    &["entry-create", "entry-search", "entry-get-context", "task-list", "task-create", "task-claim", "task-update"];

/// `project` goes where a call finds its project by an id, or is about all of them.
pub fn of(entry: &Entry) -> ShortListing {
    ShortListing::Without(match &*entry.name {
        name if entry.toolset == Toolset::Memory && !MEMORY_TOOLS.contains(&name) => return ShortListing::Absent,
        "entry-create" => &["project", "project_id", "parent_id", "status"],
        "task-update" => &["project", "title", "description", "priority"],
        _ if entry.toolset == Toolset::Memory => &[
            "project",
            "project_id",
            "sdd_entry_id",
            "page",
            "limit",
            "view",
            "format",
            "cursor",
            "max_items",
            "max_chars",
        ],
        "fs_info"
        | "fs_mkdir"
        | "fs_tree"
        | "git_blame"
        | "shell_bg_list"
        | "read_resource"
        | "workspace_set_project" => {
            return ShortListing::Absent;
        }
        "fs_write" | "fs_edit" | "fs_delete" => &["expectedVersion", "dryRun"],
        "fs_replace" => &["ignoreCase"],
        "fs_find" => &["includeIgnored", "limit"],
        "git_log" => &["author", "since"],
        "git_worktree" | "workspace_changes" | "workspace_list_projects" | "workspace_message" => &["project"],
        "shell_bg_status" | "shell_bg_log" | "shell_bg_stop" | "auth_confirm" | "auth_reject" => &["project"],
        _ => &[],
    })
}
