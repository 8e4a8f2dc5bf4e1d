use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use daymark::{Catalog, Result};
use daymark_server::{Options, Server, Tls, new_token, termination};
use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;
use serde_json::json;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use super::Context;

/// Serve the HTTP API, a page for phones and a page for editing the catalog
#[derive(Args)]
pub struct Serve {
    /// Where to listen. 0.0.0.0:8443 lets phones on your network in, over HTTPS
    #[arg(long, value_name = "ADDRESS:PORT", default_value_t = Options::DEFAULT_ADDRESS)]
    listen: SocketAddr,

    /// A name by which clients reach the server; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,

    /// The token that allows changes and reading photos [default: a new one, which is printed]
    #[arg(long, env = "DAYMARK_TOKEN", hide_env_values = true)]
    token: Option<String>,

    /// A second token, which allows only adding landmarks and views
    #[arg(long, value_name = "TOKEN", env = "DAYMARK_ADD_TOKEN", hide_env_values = true)]
    add_token: Option<String>,

    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key", group = "tls")]
    tls_cert: Option<PathBuf>,

    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Serve HTTPS with a self-signed certificate [default, except on loopback]
    #[arg(long, group = "tls")]
    self_signed: bool,

    /// Serve plain HTTP, behind a proxy that does HTTPS [default on loopback]
    #[arg(long, group = "tls")]
    plain_http: bool,
}

impl Serve {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let is_local = self.listen.ip().is_loopback();
        let tls = match self.tls_cert.zip(self.tls_key) {
            Some((certificate, key)) => Tls::Files { certificate, key },
            None if self.plain_http || is_local && !self.self_signed => Tls::Off,
            None => Tls::SelfSigned,
        };
        // A token that the user gave is never printed, since this output often goes into a log.
        let made_token = self.token.is_none().then(new_token);
        let defaults = Options::new(self.token.or(made_token.clone()).unwrap_or_default());
        let options = Options { listen: self.listen, hosts: self.hosts, tls, add_token: self.add_token, ..defaults };

        let output = &mut context.output;
        output.start_waiting("Bringing the index up to date");
        let server = Server::bind(Catalog::open_or_create(&context.catalog)?, options)?;
        output.stop_progress();
        let url = server.url();
        let catalog_page =
            format!("{url}catalog{}", made_token.as_ref().map_or(String::new(), |it| format!("#token={it}")));
        let mut facts =
            vec![("Phone page", url.clone()), ("Catalog page", catalog_page), ("API", format!("{url}v1/openapi.json"))];
        facts.extend(made_token.clone().map(|token| ("Token", token)));
        output.columns(&[("", 12), ("", 0)]);
        output.result(
            &json!({"url": url, "token": made_token}),
            facts.into_iter().map(|(label, value)| vec![label.into(), value]),
        )?;
        if is_local {
            output.summarise("Only this machine can connect. For phones, add --listen 0.0.0.0:8443.");
        } else {
            qr_code(&url).iter().flat_map(|code| code.lines()).for_each(|line| output.summarise(line));
        }
        start_logging();
        server.run(termination())
    }
}

/// The code's light parts are drawn, since most terminals are dark. Phones read it either way round.
fn qr_code(url: &str) -> Option<String> {
    Some(QrCode::new(url).ok()?.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build())
}

/// A line of JSON for each event, on standard error. Other crates' events could quote what users sent.
fn start_logging() {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false).json().flatten_event(true);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("daymark", LevelFilter::INFO)).init();
}
