//! Serves an rmcp session on a pair of line streams.

use std::io;
use std::mem::DropGuard;
use std::sync::Arc;

use base::send_order::SendOrder;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, InitializeRequestParams, JsonRpcMessage, ServerJsonRpcMessage, ServerResult,
};
use rmcp::service::{serve_directly_with_ct, serve_server_with_ct};
use rmcp::transport::Transport;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::lines::{self, Inlet, Outlet};
use super::{Session, message};

/// A client that leaves this much unread is not listened to until it reads again.
const MAX_UNSENT_BYTES: usize = 32 << 20;

/// Returns when the client has left. `greeted` is a handshake that has been answered already.
pub async fn serve(session: Session, inlet: Inlet, outlet: Outlet, greeted: Option<InitializeRequestParams>) {
    let (order, left) = (SendOrder::default(), session.left.clone());
    serve_on(session, LineTransport { inlet, outlet, unsent: Default::default(), order, left }, greeted).await;
}

pub async fn serve_on(
    session: Session,
    transport: impl Transport<RoleServer> + 'static,
    greeted: Option<InitializeRequestParams>,
) {
    let calls = CancellationToken::new();
    let _cancel_calls = calls.clone().drop_guard();
    let running = match greeted {
        Some(handshake) => Ok(serve_directly_with_ct(session, transport, Some(handshake), calls)),
        None => serve_server_with_ct(session, transport, calls).await,
    };
    match running {
        Ok(running) => _ = running.waiting().await,
        Err(error) => tracing::debug!("The client left before the handshake: {error}"),
    }
}

struct LineTransport {
    inlet: Inlet,
    outlet: Outlet,
    /// The bytes of the lines that wait to be written.
    unsent: watch::Sender<usize>,
    order: SendOrder,
    left: CancellationToken,
}

impl LineTransport {
    fn write(&self, line: io::Result<Vec<u8>>) -> impl Future<Output = io::Result<()>> + Send + use<> {
        let (outlet, size) = (self.outlet.clone(), line.as_ref().map_or(0, Vec::len));
        self.unsent.send_modify(|bytes| *bytes += size);
        let counted = DropGuard::new(self.unsent.clone(), move |unsent| unsent.send_modify(|bytes| *bytes -= size));
        async move {
            let _counted = counted;
            outlet.write(&line?).await
        }
    }
}

impl Transport<RoleServer> for LineTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.write(lines::encode(&message, expected_bytes(&message)))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if *self.unsent.borrow() > MAX_UNSENT_BYTES {
                self.unsent.subscribe().wait_for(|bytes| *bytes <= MAX_UNSENT_BYTES).await.ok()?;
            }
            let Some(line) = self.inlet.next().await else {
                self.left.cancel();
                // rmcp waits for its own replies, but knows nothing of the refusals below.
                _ = self.unsent.subscribe().wait_for(|bytes| *bytes == 0).await;
                return None;
            };
            match message::whole(line).map_err(Some).and_then(|line| message::decode(&line)) {
                Ok(mut message) => {
                    if let JsonRpcMessage::Request(request) = &mut message
                        && let ClientRequest::CallToolRequest(call) = &mut request.request
                    {
                        call.extensions.insert(Arc::new(self.order.next_ticket()));
                    }
                    return Some(message);
                }
                // rmcp may drop this future at any await, which must not tear a line.
                Err(Some(refusal)) => _ = tokio::spawn(self.write(lines::encode(&refusal, 0))),
                Err(None) => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Enough for most results, so that the buffer does not grow by doubling.
fn expected_bytes(message: &ServerJsonRpcMessage) -> usize {
    let JsonRpcMessage::Response(response) = message else { return 0 };
    let ServerResult::CallToolResult(result) = &response.result else { return 0 };
    let text: usize = result.content.iter().filter_map(|block| Some(block.as_text()?.text.len())).sum();
    text + text / 4 + 256
}
