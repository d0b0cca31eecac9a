//! The routes, from which both the router and the OpenAPI description are made.

use std::sync::LazyLock;

use axum::http::Method;
use tools::memory::operations::{context, entries, history, lookup, projects, tasks};

use super::route::Route;

const GET: Method = Method::GET;
const POST: Method = Method::POST;
const PUT: Method = Method::PUT;
const DELETE: Method = Method::DELETE;

pub const PROJECTS: &str = "/api/projects";
const PROJECT: &str = "/api/projects/{pid}";
pub const ENTRIES: &str = "/api/projects/{pid}/entries";
const ENTRY: &str = "/api/projects/{pid}/entries/{eid}";
pub const TASKS: &str = "/api/projects/{pid}/tasks";
const TASK: &str = "/api/projects/{pid}/tasks/{tid}";
const RELATIONSHIPS: &str = "/api/entries/{eid}/relationships";

/// The arguments of the compact views, which two routes do not offer.
const COMPACT_PROJECT: [&str; 4] = ["view", "format", "entry_limit", "task_limit"];
const COMPACT_LIST: [&str; 5] = ["view", "format", "cursor", "max_items", "max_chars"];

pub static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let (itself, of_project, in_project, of_entry) = (&["id"], &["project_id"], &["project_id", "id"], &["entry_id"]);
    vec![
        Route::of::<projects::List>(GET, PROJECTS, &[], "List projects"),
        Route::of::<projects::Create>(POST, PROJECTS, &[], "Create a project"),
        Route::of::<projects::Get>(GET, PROJECT, itself, "Get a project with its entries and tasks")
            .without(&COMPACT_PROJECT),
        Route::of::<projects::Get>(GET, "/api/projects/{pid}/compact", itself, "Get a compact project").compact(),
        Route::of::<projects::Update>(PUT, PROJECT, itself, "Update a project"),
        Route::of::<projects::Delete>(DELETE, PROJECT, itself, "Delete a project"),
        Route::of::<lookup::List>(GET, ENTRIES, of_project, "List entries").without(&COMPACT_LIST),
        Route::of::<entries::Create>(POST, ENTRIES, of_project, "Create an entry").saying(|arguments| {
            format!("Entry created in {}", arguments.get("section").and_then(|name| name.as_str()).unwrap_or_default())
        }),
        Route::of::<lookup::Search>(GET, "/api/projects/{pid}/entries/search", of_project, "Search a project")
            .renaming("query", "q"),
        Route::of::<lookup::Read>(GET, ENTRY, in_project, "Get an entry"),
        Route::of::<entries::Edit>(PUT, ENTRY, in_project, "Update an entry"),
        Route::of::<entries::Remove>(DELETE, ENTRY, in_project, "Delete an entry"),
        Route::of::<tasks::List>(GET, TASKS, of_project, "List tasks").renaming("sdd_entry_id", "entry_id"),
        Route::of::<tasks::Create>(POST, TASKS, of_project, "Create a task"),
        Route::of::<tasks::Claim>(POST, "/api/projects/{pid}/claims", of_project, "Claim a task").without(&["agent"]),
        Route::of::<tasks::Edit>(PUT, TASK, in_project, "Update a task"),
        Route::of::<tasks::Remove>(DELETE, TASK, in_project, "Delete a task"),
        Route::of::<lookup::SearchAll>(GET, "/api/entries/search", &[], "Search all projects").renaming("query", "q"),
        Route::of::<lookup::Batch>(GET, "/api/entries/batch", &[], "Get summaries").renaming("entry_ids", "ids"),
        Route::of::<context::Get>(GET, "/api/entries/{eid}/context", of_entry, "Get a context"),
        Route::of::<context::Get>(GET, "/api/entries/{eid}/compact", of_entry, "Get a compact context").compact(),
        Route::of::<lookup::Summary>(GET, "/api/entries/{eid}/summary", of_entry, "Get a summary"),
        Route::of::<context::AddDecision>(POST, "/api/entries/{eid}/decisions", of_entry, "Record a decision"),
        Route::of::<context::AddRelationship>(POST, RELATIONSHIPS, &["source_entry_id"], "Link two entries"),
        Route::of::<history::Facts>(GET, "/api/facts", &[], "List facts"),
        Route::of::<history::Audit>(GET, "/api/audit", &[], "List changes"),
        Route::of::<projects::Classify>(POST, "/api/classify", &[], "Tag a project, an entry or a task"),
    ]
});
