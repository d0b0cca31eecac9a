//! The projects' resources as MCP resources, read through `read_resource`.

use std::sync::Arc;

use base::ErrorKind;
use base::settings::Workspace;
use base::toolset::Toolset;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ErrorData, ListResourcesResult, ReadResourceResult, Resource, ResourceContents};
use runtime::Server;
use runtime::agent::Caller;
use runtime::call::Request;
use runtime::schema::Object;
use serde_json::Value;

const PREFIX: &str = "better-mcp://resources/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const PAGE: usize = 500;

pub fn list(workspace: &Workspace, caller: &Caller, cursor: Option<String>) -> Result<ListResourcesResult, ErrorData> {
    let start =
        cursor.map_or(Ok(0), |cursor| cursor.parse()).map_err(|_| ErrorData::invalid_params("Unknown cursor", None))?;
    let served =
        workspace.projects.iter().filter(|project| workspace.serves(project, Toolset::Project, &caller.origin));
    let mut all =
        served.flat_map(|project| project.resources.keys().map(move |name| (&project.name, name))).skip(start);
    let page = all.by_ref().take(PAGE).map(|(project, name)| {
        let uri = format!("{PREFIX}{}/{}", utf8_percent_encode(project, ESCAPED), utf8_percent_encode(name, ESCAPED));
        Resource::new(uri, name).with_description(format!("The `{name}` resource of {project}"))
    });
    let mut result = ListResourcesResult::with_all_items(page.collect());
    result.next_cursor = all.next().map(|_| (start + PAGE).to_string());
    Ok(result)
}

pub async fn read(server: &Server, caller: &Arc<Caller>, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let not_found = |message: String| ErrorData::resource_not_found(message, Some(serde_json::json!({"uri": uri})));
    let (project, name) = uri
        .strip_prefix(PREFIX)
        .and_then(|rest| rest.split_once('/'))
        .ok_or_else(|| not_found(format!("Resources look like {PREFIX}PROJECT/NAME; resources/list has them.")))?;
    let decoded =
        |(key, text): (&str, &str)| (key.to_owned(), Value::from(percent_decode_str(text).decode_utf8_lossy()));
    let arguments: Object = [("project", project), ("name", name)].into_iter().map(decoded).collect();
    let output = server.call(caller, Request::new("read_resource", arguments)).await;
    match output.failure {
        Some(ErrorKind::NotFound) => return Err(not_found(output.body().into())),
        Some(_) => return Err(ErrorData::invalid_params(output.body().to_owned(), None)),
        None => {}
    }
    let page: Value = serde_json::from_str(output.body()).unwrap_or_default();
    let mut contents = vec![ResourceContents::text(page["content"].as_str().unwrap_or_default(), uri)];
    if page["truncated"] == true {
        let rest =
            format!("This is the start. The read_resource tool gives the rest from offset {}.", page["nextOffset"]);
        contents.push(ResourceContents::text(rest, uri));
    }
    Ok(ReadResourceResult::new(contents))
}
