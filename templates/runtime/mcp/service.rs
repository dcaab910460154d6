//! What all of a server's clients share.

use std::sync::{Arc, OnceLock};

use rmcp::model::{Implementation, JsonObject, MetaObject, RequestMetaObject, ServerConfig, Tool};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::catalog;
use crate::runtime::engine::{Engine, Outcome, Request, Resumed};
use crate::runtime::handler::Caller;

pub struct Service {
    pub(super) engine: Arc<Engine>,
    /// There is no authentication, so every client is the local caller.
    pub(super) caller: Arc<Caller>,
    pub(super) info: ServerConfig,
    /// The `_meta` of results in the modern era, and the same as JSON.
    pub(super) stamp: MetaObject,
    pub(super) stamp_json: String,
    pub(super) stopping: CancellationToken,
    tools: OnceLock<Vec<Tool>>,
    mirroring_tools: OnceLock<Vec<&'static str>>,
}

/// A `tools/call`, whichever way it came.
pub(super) struct ToolCall<'a> {
    pub name: &'a str,
    pub arguments: JsonObject,
    pub meta: &'a RequestMetaObject,
    pub has_forms: bool,
    pub resumed: Option<Resumed>,
}

impl Service {
    /// Serving ends when `stopping` is cancelled and the running calls have been answered.
    pub fn new(engine: Arc<Engine>, stopping: CancellationToken) -> Result<Arc<Self>, String> {
        let info = catalog::server_info(&engine)?;
        let Implementation { name, version, .. } = &info.server_info;
        let mut stamp = MetaObject::default();
        let identity = json!({ "name": name, "version": version });
        stamp.0.insert("io.modelcontextprotocol/serverInfo".to_owned(), identity);
        Ok(Arc::new(Self {
            engine,
            caller: Arc::new(Caller::local()),
            info,
            stamp_json: json!(stamp).to_string(),
            stamp,
            stopping,
            tools: OnceLock::new(),
            mirroring_tools: OnceLock::new(),
        }))
    }

    pub(super) fn tools(&self) -> &[Tool] {
        let describe =
            || self.engine.tools(&self.caller).iter().map(catalog::describe_tool).collect();
        self.tools.get_or_init(describe)
    }

    /// Whether clients must repeat some of the tool's arguments in HTTP headers.
    pub(super) fn mirrors_arguments(&self, name: &str) -> bool {
        let mirroring = self.mirroring_tools.get_or_init(|| {
            let tools = self.engine.tools(&self.caller).into_iter();
            tools
                .filter(|tool| tool.input_schema.contains("x-mcp-header"))
                .map(|tool| tool.name)
                .collect()
        });
        mirroring.contains(&name)
    }

    pub(super) async fn call(&self, call: ToolCall<'_>) -> Outcome {
        let conversation = call.meta.get("io.cameleer/conversationId");
        let request = Request {
            progress: None,
            traceparent: None,
            caller: Arc::clone(&self.caller),
            tool: call.name,
            arguments: call.arguments,
            conversation: conversation.and_then(serde_json::Value::as_str),
            has_forms: call.has_forms,
            resumed: call.resumed,
        };
        self.engine.call_tool(request).await
    }
}
