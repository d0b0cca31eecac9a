//! The routes, from which both the router and the OpenAPI description are made.

use std::sync::LazyLock;

use tools::memory::operations::{context, entries, history, lookup, projects, tasks};

use super::route::Route;
use super::route::Verb::{Delete, Get, Post, Put};

const PROJECT: &str = "/api/projects/{pid}";
const ENTRIES: &str = "/api/projects/{pid}/entries";
const ENTRY: &str = "/api/projects/{pid}/entries/{eid}";
const TASKS: &str = "/api/projects/{pid}/tasks";
const TASK: &str = "/api/projects/{pid}/tasks/{tid}";

pub static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let (itself, of_project, in_project, of_entry) = (&["id"], &["project_id"], &["project_id", "id"], &["entry_id"]);
    vec![
        Route::of::<projects::List>(Get, "/api/projects", &[], "List projects"),
        Route::of::<projects::Create>(Post, "/api/projects", &[], "Create a project"),
        Route::of::<projects::Get>(Get, PROJECT, itself, "Get a project with its entries and tasks").without(&[
            "view",
            "format",
            "entry_limit",
            "task_limit",
        ]),
        Route::of::<projects::Get>(Get, "/api/projects/{pid}/compact", itself, "Get a compact project").compact(),
        Route::of::<projects::Update>(Put, PROJECT, itself, "Update a project"),
        Route::of::<projects::Delete>(Delete, PROJECT, itself, "Delete a project"),
        Route::of::<lookup::List>(Get, ENTRIES, of_project, "List entries").without(&[
            "view",
            "format",
            "cursor",
            "max_items",
            "max_chars",
        ]),
        Route::of::<entries::Create>(Post, ENTRIES, of_project, "Create an entry").saying(|arguments| {
            format!("Entry created in {}", arguments.get("section").and_then(|name| name.as_str()).unwrap_or_default())
        }),
        Route::of::<lookup::Search>(Get, "/api/projects/{pid}/entries/search", of_project, "Search a project")
            .renaming("query", "q"),
        Route::of::<lookup::Read>(Get, ENTRY, in_project, "Get an entry"),
        Route::of::<entries::Edit>(Put, ENTRY, in_project, "Update an entry"),
        Route::of::<entries::Remove>(Delete, ENTRY, in_project, "Delete an entry"),
        Route::of::<tasks::List>(Get, TASKS, of_project, "List tasks").renaming("sdd_entry_id", "entry_id"),
        Route::of::<tasks::Create>(Post, TASKS, of_project, "Create a task"),
        Route::of::<tasks::Edit>(Put, TASK, in_project, "Update a task"),
        Route::of::<tasks::Remove>(Delete, TASK, in_project, "Delete a task"),
        Route::of::<lookup::SearchAll>(Get, "/api/entries/search", &[], "Search all projects").renaming("query", "q"),
        Route::of::<lookup::Batch>(Get, "/api/entries/batch", &[], "Get summaries").renaming("entry_ids", "ids"),
        Route::of::<context::Get>(Get, "/api/entries/{eid}/context", of_entry, "Get a context"),
        Route::of::<context::Get>(Get, "/api/entries/{eid}/compact", of_entry, "Get a compact context").compact(),
        Route::of::<lookup::Summary>(Get, "/api/entries/{eid}/summary", of_entry, "Get a summary"),
        Route::of::<context::AddDecision>(Post, "/api/entries/{eid}/decisions", of_entry, "Record a decision"),
        Route::of::<context::AddRelationship>(
            Post,
            "/api/entries/{eid}/relationships",
            &["source_entry_id"],
            "Link two entries",
        ),
        Route::of::<history::Facts>(Get, "/api/facts", &[], "List facts"),
        Route::of::<history::Audit>(Get, "/api/audit", &[], "List changes"),
        Route::of::<projects::Classify>(Post, "/api/classify", &[], "Tag a project, an entry or a task"),
    ]
});
