//! The stdio transport: one message a line, sorted between the direct path and rmcp.

mod lines;
mod streams;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{
    self, AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, DuplexStream,
};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use self::lines::{Line, Lines};
use super::direct;
use super::handler::Handler;
use super::service::{Sender, Service};
use super::session::Session;
use crate::runtime::handler::Caller;

const BUFFER_SIZE: usize = 64 << 10;

/// Whole lines. The queues have no bound, as a client may write all before it reads any.
type Outbox = UnboundedSender<Vec<u8>>;

struct Connection {
    service: Arc<Service>,
    sender: Sender,
    session: Arc<Session>,
    /// Until rmcp has seen the request that chooses the era, it gets them all.
    has_begun: Arc<AtomicBool>,
    to_client: Outbox,
    to_rmcp: Outbox,
}

/// Serves until the input ends or the service stops, and then answers the calls that are running.
pub async fn serve(service: Arc<Service>) -> Result<(), String> {
    let (input, output) = streams::open();
    let (to_client, for_client) = mpsc::unbounded_channel();
    let (to_rmcp, for_rmcp) = mpsc::unbounded_channel();
    let (rmcp_input, rmcp_feed) = io::duplex(BUFFER_SIZE);
    let (rmcp_output, rmcp_drain) = io::duplex(BUFFER_SIZE);
    let sender = Sender { caller: Arc::new(Caller::local()), traceparent: None };
    let handler = Handler::new(&service, Some(sender.clone()));
    let (session, has_begun) = (Arc::clone(&handler.session), Arc::default());

    // Each task ends when the one before it drops its sender, so the output closes last.
    let rmcp = tokio::spawn(run_rmcp(handler, rmcp_input, rmcp_output, Arc::clone(&has_begun)));
    tokio::spawn(write_lines(for_rmcp, rmcp_feed));
    tokio::spawn(queue_lines(rmcp_drain, to_client.clone()));
    tokio::spawn(
        Arc::new(Connection { service, sender, session, has_begun, to_client, to_rmcp })
            .read(input),
    );
    let writing = tokio::spawn(write_lines(for_client, output));

    let protocol = async { rmcp.await.map_err(|error| error.to_string())? };
    let output = async {
        match writing.await.map_err(|error| error.to_string())? {
            Err(error) => Err(format!("cannot write to standard output: {error}")),
            Ok(()) => Ok(()),
        }
    };
    tokio::try_join!(protocol, output).map(drop)
}

impl Connection {
    async fn read(self: Arc<Self>, input: impl AsyncRead + Unpin) {
        let limit = self.service.engine.settings().limits.request_size;
        let mut lines = Lines::new(BufReader::with_capacity(BUFFER_SIZE, input), limit);
        let reading = async {
            while let Some(line) = lines.next().await {
                match line {
                    Line::Whole(message) => self.dispatch(message),
                    Line::TooLong { refusal } => self.send(refusal),
                }
            }
        };
        self.service.stopping.run_until_cancelled(reading).await;
    }

    fn dispatch(self: &Arc<Self>, message: Vec<u8>) {
        let parse = || direct::Call::parse(&message, &self.service, Some(&self.session));
        let Some(call) = self.has_begun.load(Ordering::Acquire).then(parse).flatten() else {
            _ = self.to_rmcp.send(message);
            return;
        };
        let running = self.session.begin(&call.id);
        let this = Arc::clone(self);
        // A slow query blocks the task that it is on, so each call has its own.
        tokio::spawn(async move {
            if running.is_cancelled() {
                return call.record_cancelled(&this.service, &this.sender);
            }
            let answering = call.answer(&this.service, &this.sender, Some(&this.session));
            match this.session.finish(running, answering).await {
                Some(Some(response)) => this.send(response),
                Some(None) => _ = this.to_rmcp.send(message),
                None => {}
            }
        });
    }

    fn send(&self, mut message: String) {
        message.push('\n');
        _ = self.to_client.send(message.into_bytes());
    }
}

async fn run_rmcp(
    handler: Handler,
    input: DuplexStream,
    output: DuplexStream,
    has_begun: Arc<AtomicBool>,
) -> Result<(), String> {
    let session = Arc::clone(&handler.session);
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(usize::MAX);
    let running = match handler.serve(transport).await {
        Ok(running) => running,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            return Err("the client's first message was a response, not a request".to_owned());
        }
        Err(error) => return Err(format!("the client could not begin: {error}")),
    };
    if running.peer().peer_info().is_some() {
        _ = session.legacy_peer.set(running.peer().clone());
    }
    has_begun.store(true, Ordering::Release);
    running.waiting().await.map(drop).map_err(|error| error.to_string())
}

async fn queue_lines(stream: DuplexStream, outbox: Outbox) {
    let mut lines = BufReader::with_capacity(BUFFER_SIZE, stream).split(b'\n');
    while let Ok(Some(mut line)) = lines.next_segment().await {
        line.push(b'\n');
        _ = outbox.send(line);
    }
}

/// Lines that are ready together leave in one write.
async fn write_lines(
    mut queue: UnboundedReceiver<Vec<u8>>,
    mut stream: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    while let Some(mut batch) = queue.recv().await {
        while batch.len() < BUFFER_SIZE
            && let Ok(line) = queue.try_recv()
        {
            batch.extend(line);
        }
        stream.write_all(&batch).await?;
        stream.flush().await?;
    }
    Ok(())
}
