//! `followthrough mcp`: the features' tools, on stdin and stdout.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use followthrough_runtime::{Environment, Error, Features, Result, Runtime};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

use crate::host::ClaudeCode;
use crate::payload::Payload;
use crate::{memory, plugin};

/// Serves until stdin ends.
pub fn serve(environment: &Environment, directory: &Path, features: Features) -> io::Result<()> {
    let project = environment.get("CLAUDE_PROJECT_DIR").map_or(directory, Path::new).to_owned();
    let server = Server { environment: environment.clone(), project, features };
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = tokio::task::LocalSet::new().block_on(&executor, async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    });
    // A read of stdin cannot be cancelled.
    executor.shutdown_background();
    served
}

struct Server {
    environment: Environment,
    project: PathBuf,
    features: Features,
}

impl Server {
    /// Anew for each request, so that the options are those that the hooks see, and an idle server holds nothing.
    fn start(&self, payload: Payload) -> (Rc<ClaudeCode>, Rc<Runtime>) {
        ClaudeCode::start(&self.environment, self.project.clone(), payload, self.features)
    }

    async fn call(&self, name: &str, input: &Value) -> Result<String> {
        let current = memory::current(&self.start(Payload::default()).1.workspace)?;
        let (id, transcript) = match &current {
            Some(session) => (Some(session.id.as_str()), session.transcript.as_deref()),
            None => (self.environment.get("CLAUDE_CODE_SESSION_ID"), None),
        };
        let payload = json!({ "hook_event_name": "tools/call", "session_id": id, "transcript_path": transcript });
        let (host, runtime) = self.start(Payload(payload));
        let session = host.payload().session().unwrap_or_default();
        let output = runtime.call_tool(session, name, input).await;
        let toasts = host.toasts.take();
        if !toasts.is_empty() {
            memory::postpone(&runtime.workspace, session, toasts)?;
        }
        output
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(plugin::NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let runtime = self.start(Payload::default()).1;
        // This host has no named agents to keep a tool for, and its own plan tool is hooked instead.
        let withheld = runtime.briefing().map(|briefing| briefing.tools).unwrap_or_default();
        let specs = runtime.tools().into_iter().filter(|spec| !withheld.contains(&spec.name));
        let tools = specs.map(|spec| Tool::new(spec.name, spec.description, rmcp::model::object(spec.input)));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = Value::Object(request.arguments.unwrap_or_default());
        let output = context.ct.run_until_cancelled(self.call(&request.name, &input)).await;
        let result = match output.unwrap_or_else(|| Err(Error::Host("The call was interrupted.".into()))) {
            Ok(output) => CallToolResult::success(vec![ContentBlock::text(output)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
