//! The HTTP+SSE transport of 2024: replies go down one event stream, and requests are posted beside it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use base::os::lineage::Lineage;
use futures::StreamExt;
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::sink_stream::SinkStreamTransport;
use runtime::confirmation::Confirmation;
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc};

use super::app::{App, Handled, malformed, read_message, refusal};
use crate::mcp::{Naming, Session, message, named_agent, transport};

const QUEUED_MESSAGES: usize = 64;

#[derive(Clone, Default)]
pub struct Streams(Arc<Mutex<HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>>>);

impl Streams {
    pub fn open(&self, app: &App, uri: &Uri) -> Response {
        let id = uuid::Uuid::new_v4().to_string();
        let (post, mut posted) = mpsc::channel(QUEUED_MESSAGES);
        let (events, mut outgoing) = mpsc::channel(QUEUED_MESSAGES);
        self.0.lock().insert(id.clone(), post);
        let endpoint = Event::default().event("endpoint").data(format!("/mcp?sessionId={id}"));
        let mut origin = app.origin.clone();
        Arc::make_mut(&mut origin).flags.compact |= crate::url_query::asks_for_compact(uri);
        let session = Session::new(app.server.clone(), origin, Naming::new(named_agent(uri), Lineage::default()));
        let requests = futures::stream::poll_fn(move |context| posted.poll_recv(context));
        let replies = Box::pin(futures::sink::unfold(events.clone(), send_reply));
        let confirmations = app.server.confirmations();
        let (streams, stopping) = (self.clone(), app.stopping.clone());
        tokio::spawn(async move {
            tokio::select! {
                () = transport::serve_on(session, SinkStreamTransport::new(replies, requests), None) => {}
                () = events.closed() => {}
                () = announce_confirmations(confirmations, &events) => {}
                () = stopping.cancelled() => {}
            }
            streams.0.lock().remove(&id);
        });
        let later = futures::stream::poll_fn(move |context| outgoing.poll_recv(context));
        let stream = futures::stream::iter([endpoint]).chain(later).map(Ok::<_, Infallible>);
        Sse::new(stream).keep_alive(KeepAlive::default()).into_response()
    }

    pub async fn post(&self, id: &str, body: Body) -> Handled {
        let unknown = || refusal(StatusCode::NOT_FOUND, "There is no such session; GET /mcp opens one.");
        let post = self.0.lock().get(id).cloned().ok_or_else(unknown)?;
        let message = message::decode(&read_message(body).await?).map_err(malformed)?;
        post.send(message).await.map_err(|_| unknown())?;
        Ok(StatusCode::ACCEPTED.into_response())
    }
}

async fn send_reply(events: mpsc::Sender<Event>, reply: ServerJsonRpcMessage) -> io::Result<mpsc::Sender<Event>> {
    let event = Event::default().event("message").data(serde_json::to_string(&reply)?);
    events.send(event).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
    Ok(events)
}

async fn announce_confirmations(mut pending: broadcast::Receiver<Arc<Confirmation>>, events: &mpsc::Sender<Event>) {
    loop {
        match pending.recv().await {
            Ok(confirmation) => {
                let data = json!({"id": confirmation.id, "tool": confirmation.tool, "prompt": confirmation.prompt});
                _ = events.send(Event::default().event("confirmation").data(data.to_string())).await;
            }
            Err(RecvError::Lagged(_)) => {}
            Err(RecvError::Closed) => return,
        }
    }
}
