//! Accepting connections, and ending them: on time, at shutdown, and without losing their last answer.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::Limits;

/// A connection is closed after the request that it is serving at this age. That is what ends one whose client has
/// stopped reading, and it spreads clients over new replicas.
const MAX_AGE: Duration = Duration::from_secs(300);

/// How long a closing connection's input is thrown away. Unread input would reset it, and the client that was
/// refused in the middle of an upload would never learn why.
const LINGER: Duration = Duration::from_secs(2);

/// The most that a connection buffers, and so the largest request head.
const BUFFER_BYTES: usize = 64 << 10;

/// The pause after a failure to accept, which means that the process is out of files for now.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
struct Handler {
    app: Router,
    tls: Option<TlsAcceptor>,
    patience: Duration,
    stopping: watch::Receiver<()>,
}

pub async fn serve(
    listener: std::net::TcpListener,
    tls: Option<TlsAcceptor>,
    app: Router,
    limits: Limits,
    stop: impl Future<Output = ()>,
) -> std::io::Result<()> {
    let (listener, mut stop) = (TcpListener::from_std(listener)?, pin!(stop));
    let (announce_stop, stopping) = watch::channel(());
    let handler = Handler { app, tls, patience: limits.timeout, stopping };
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < limits.connections => match accepted {
                Ok((stream, _)) => drop(connections.spawn(handler.clone().handle(stream))),
                Err(_) => sleep(ACCEPT_PAUSE).await,
            },
        }
    }
    drop((listener, announce_stop));
    tracing::info!(connections = connections.len(), "stopping");
    while connections.join_next().await.is_some() {}
    Ok(())
}

impl Handler {
    async fn handle(mut self, stream: TcpStream) {
        stream.set_nodelay(true).ok();
        let Some(tls) = self.tls.take() else { return self.speak_http(stream).await };
        if let Ok(Ok(stream)) = timeout(self.patience, tls.accept(stream)).await {
            self.speak_http(stream).await;
        }
    }

    async fn speak_http(mut self, mut stream: impl AsyncRead + AsyncWrite + Unpin) {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(self.patience).max_buf_size(BUFFER_BYTES);
        let mut connection =
            Box::pin(builder.serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(self.app)));
        let ended = tokio::select! {
            _ = &mut connection => true,
            _ = timeout(MAX_AGE, self.stopping.changed()) => false,
        };
        if !ended {
            connection.as_mut().graceful_shutdown();
            // The request's body has this long, and then its answer.
            timeout(2 * self.patience, &mut connection).await.ok();
        }
        drop(connection);
        let linger = async { stream.shutdown().await.and(tokio::io::copy(&mut stream, &mut tokio::io::sink()).await) };
        timeout(LINGER, linger).await.ok();
    }
}
