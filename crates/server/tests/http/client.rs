//! A server for one test, and requests to it.

use std::thread::JoinHandle;

use daymark::{Catalog, Image, Photo, samples};
use daymark_server::{Options, Server};
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::oneshot;
use ureq::http::{HeaderMap, Request};

pub const FULL: (&str, &str) = ("authorization", "Bearer the-full-test-token");
pub const ADD: (&str, &str) = ("authorization", "Bearer the-adding-test-token");
const FORM: (&str, &str) = ("content-type", "multipart/form-data; boundary=XbndryX");

pub struct Running {
    pub url: String,
    pub catalog: Catalog,
    pub stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
    _folder: TempDir,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Running {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut Options)) -> Self {
        let folder = TempDir::new().unwrap();
        let catalog = Catalog::open_or_create(folder.path().join("catalog.db")).unwrap();
        let mut options = Options { add_token: Some(ADD.1[7..].into()), ..Options::new(FULL.1[7..].into()) };
        options.listen.set_port(0);
        adjust(&mut options);
        let (server, (stop, stopped)) = (Server::bind(catalog.clone(), options).unwrap(), oneshot::channel());
        let url = server.url();
        let thread = std::thread::spawn(|| server.run(async { stopped.await.unwrap_or(()) }).unwrap());
        Self { url, catalog, stop: Some(stop), thread: Some(thread), _folder: folder }
    }

    /// `line` is a method and a path.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        let (method, path) = line.split_once(" /").unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        // The only certificate that it meets is the one that the server has just made.
        #[allow(deprecated, reason = "it is the provider that the server uses")]
        let crypto = tokio_rustls::rustls::crypto::ring::default_provider().into();
        let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(crypto).disable_verification(true);
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).tls_config(tls.build());
        let (head, mut body) = config.build().new_agent().run(request.body(body).unwrap()).unwrap().into_parts();
        Reply { status: head.status.as_u16(), headers: head.headers, bytes: body.read_to_vec().unwrap() }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], b"")
    }

    /// Sends a multipart form with the full token. A part's name may be followed by `=` and a file name.
    pub fn form(&self, line: &str, parts: &[(&str, &[u8])]) -> Reply {
        let mut body = Vec::new();
        for (name, content) in parts {
            let name = name.replace('=', "\"; filename=\"");
            body.extend(format!("--XbndryX\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n").bytes());
            body.extend([content, &b"\r\n"[..]].concat());
        }
        self.send(line, &[FULL, FORM], &[&body[..], b"--XbndryX--\r\n"].concat())
    }

    /// Makes a landmark of a street.
    pub fn create(&self, name_and_query: &str, seed: u64) -> Value {
        self.send(&format!("POST /v1/landmarks/{name_and_query}"), &[FULL], &street(seed)).expect(201)
    }

    pub fn address(&self) -> &str {
        self.url.split('/').nth(2).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop = None;
        self.thread.take().unwrap().join().unwrap();
    }
}

impl Reply {
    /// The JSON of a reply that must have this status. An error must be a problem.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        let json: Value = serde_json::from_slice(&self.bytes).unwrap_or_default();
        if status >= 400 {
            assert_eq!(self.headers["content-type"], "application/problem+json");
            assert!(json["status"] == status && json["detail"].is_string());
        }
        json
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

pub fn jpeg(image: &Image) -> Vec<u8> {
    Photo::encode("", image).unwrap().bytes().to_vec()
}

pub fn street(seed: u64) -> Vec<u8> {
    jpeg(&samples::street(seed, 480, 360))
}

pub fn street_again(seed: u64) -> Vec<u8> {
    jpeg(&samples::photograph_again(&samples::street(seed, 480, 360), 1))
}

/// One text field of each element.
pub fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}
