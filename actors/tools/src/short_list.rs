//! What the tool list of `--compact` leaves out: all that everyday work does not need, and no refusal or notice names.

use base::toolset::Toolset;
use runtime::entry::{Entry, ShortListing};

const RARE_TOOLS: &str = "fs_info fs_mkdir fs_tree git_blame shell_bg_list read_resource workspace_set_project";
/// A hand-off needs these.
const MEMORY_TOOLS: &str =
    "entry-create entry-update entry-search entry-get-context task-list task-create task-claim task-update";
const RARE_IN_MEMORY: &[&str] =
    &["project", "project_id", "sdd_entry_id", "view", "format", "cursor", "max_items", "max_chars"];

/// `project` goes where a call finds its project by an id, or is about all of them.
pub fn of(entry: &Entry) -> ShortListing {
    let is_among = |names: &str| names.split(' ').any(|name| name == entry.name);
    let is_of_memory = entry.toolset == Toolset::Memory;
    if is_among(RARE_TOOLS) || (is_of_memory && !is_among(MEMORY_TOOLS)) {
        return ShortListing::Absent;
    }
    ShortListing::Without(match &*entry.name {
        "entry-create" => &["project", "project_id", "parent_id", "status"],
        "entry-update" => &["project", "parent_id", "status", "section"],
        "workspace_lease" => &["ttl"],
        _ if is_of_memory => RARE_IN_MEMORY,
        "fs_write" | "fs_edit" | "fs_delete" => &["expectedVersion", "dryRun"],
        "fs_replace" => &["ignoreCase"],
        "fs_find" | "code_find" => &["includeIgnored", "limit"],
        "git_log" => &["author", "since", "grep"],
        "git_worktree" | "workspace_changes" | "workspace_list_projects" | "workspace_message" => &["project"],
        "shell_bg_status" | "shell_bg_log" | "shell_bg_stop" | "auth_confirm" | "auth_reject" => &["project"],
        _ => &[],
    })
}
