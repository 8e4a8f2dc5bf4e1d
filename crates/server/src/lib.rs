//! Daymark over HTTP: the API under `/v1`, the phone page and the catalog page.
//!
//! A server keeps no state of its own, so any number of them can share one PostgreSQL catalog.

mod access;
mod api;
mod connections;
mod limits;
mod observe;
mod pages;
mod problem;
mod queue;
mod recent;
mod service;
mod tls;
mod upload;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::middleware::{from_fn, from_fn_with_state};
use daymark::{Catalog, Error, Result};
use tokio_rustls::TlsAcceptor;

use crate::access::Access;
pub use crate::access::new_token;
pub use crate::limits::Limits;
use crate::service::Service;
pub use crate::tls::Tls;

/// How a [`Server`] is reached, and by whom.
#[derive(Clone)]
pub struct Options {
    /// The address and port. Port 0 takes any that is free.
    pub listen: SocketAddr,
    /// The names by which clients reach it, besides `localhost` and its addresses.
    pub hosts: Vec<String>,
    /// Whether it speaks HTTPS, and with which certificate.
    pub tls: Tls,
    /// The token that allows everything.
    pub token: String,
    /// A token that allows only adding landmarks and views.
    pub add_token: Option<String>,
    /// What it refuses, to stay up.
    pub limits: Limits,
}

/// A server that has its port, and answers once it is run.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    /// The name or address that another device would use.
    host: String,
    tls: Option<TlsAcceptor>,
    service: Arc<Service>,
}

impl Options {
    /// Plain HTTP on loopback.
    pub const DEFAULT_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);

    /// The defaults, with this token.
    pub fn new(token: String) -> Self {
        let (hosts, limits) = Default::default();
        Self { listen: Self::DEFAULT_ADDRESS, hosts, tls: Tls::Off, token, add_token: None, limits }
    }
}

impl Server {
    /// Takes the port, and brings the catalog's index up to date.
    pub fn bind(catalog: Catalog, options: Options) -> Result<Self> {
        let access = Access::new(&options)?;
        let failed = |cause| Error::Io { file: format!("cannot listen on {}", options.listen), cause };
        let listener = TcpListener::bind(options.listen).map_err(failed)?;
        let address = listener.set_nonblocking(true).and(listener.local_addr()).map_err(failed)?;
        let addresses = reachable_addresses(address.ip());
        let names: Vec<_> = options.hosts.iter().cloned().chain(addresses.iter().map(IpAddr::to_string)).collect();
        let host = if names[0].contains(':') { format!("[{}]", names[0]) } else { names[0].clone() };
        let (tls, service) = (options.tls.acceptor(names)?, Service::new(catalog, access, options.limits)?);
        Ok(Self { listener, address, host, tls, service: Arc::new(service) })
    }

    /// The phone page's address, ending in `/`.
    pub fn url(&self) -> String {
        format!("{}://{}:{}/", if self.tls.is_some() { "https" } else { "http" }, self.host, self.address.port())
    }

    /// Serves until `stop` completes, and then until the requests under way are answered.
    pub fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { listener, address, tls, service, .. } = self;
        let routes = api::routes().merge(pages::routes());
        let app = routes
            .layer(from_fn_with_state(service.clone(), access::check_host))
            .layer(from_fn(problem::for_every_error))
            .layer(from_fn_with_state(service.clone(), observe::observe))
            .layer(from_fn(pages::protect))
            .with_state(service.clone());
        // These threads only move bytes. Recognition has a thread for every core.
        let threads = rayon::current_num_threads().div_ceil(8);
        let failed = |cause| Error::Io { file: format!("cannot serve on {address}"), cause };
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build().map_err(failed)?;
        runtime.block_on(connections::serve(listener, tls, app, service.limits, stop)).map_err(failed)?;
        runtime.shutdown_background();
        Ok(())
    }
}

/// Completes at Ctrl-C, or when a service manager asks the process to end.
pub async fn termination() {
    #[cfg(unix)]
    if let Ok(mut terminate) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        tokio::select! { _ = terminate.recv() => return, _ = tokio::signal::ctrl_c() => return }
    }
    tokio::signal::ctrl_c().await.ok();
}

/// The addresses at which a listener on `bound` is reached, those that a phone could use first. There is always one.
fn reachable_addresses(bound: IpAddr) -> Vec<IpAddr> {
    if !bound.is_unspecified() {
        return vec![bound];
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter().filter(|it| !it.is_link_local());
    let mut addresses: Vec<_> = interfaces.map(|it| it.ip()).filter(|it| it.is_ipv4() || bound.is_ipv6()).collect();
    addresses.push(Ipv4Addr::LOCALHOST.into());
    addresses.sort_by_key(|address| (address.is_loopback(), address.is_ipv6()));
    addresses
}
