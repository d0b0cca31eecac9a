//! A call's output as an MCP result.

use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, ProtocolVersion};
use rmcp::service::RequestContext;
use runtime::reply::{Block, Output};

pub fn tool_result(output: Output, context: &RequestContext<RoleServer>) -> CallToolResult {
    let content = output.blocks.into_iter().map(|block| match block {
        Block::Text(text) => ContentBlock::text(text),
        Block::Image { base64, mime_type } => ContentBlock::image(base64, mime_type),
        Block::Foreign(block) => foreign_block(&block, context.protocol_version()),
    });
    let content = content.collect();
    if output.failure.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

/// A client refuses the whole result over one kind of block that its revision lacks.
fn foreign_block(block: &serde_json::Value, revision: Option<ProtocolVersion>) -> ContentBlock {
    let predates = |first| revision.as_ref().is_some_and(|revision| *revision < first);
    match serde::Deserialize::deserialize(block) {
        Ok(ContentBlock::Audio(_)) if predates(ProtocolVersion::V_2025_03_26) => {
            ContentBlock::text("Audio was left out: this client's MCP revision has none.")
        }
        Ok(ContentBlock::ResourceLink(_)) if predates(ProtocolVersion::V_2025_06_18) => {
            ContentBlock::text(block.to_string())
        }
        known => known.unwrap_or_else(|_| ContentBlock::text(block.to_string())),
    }
}
