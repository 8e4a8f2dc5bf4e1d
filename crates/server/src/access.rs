//! Who may do what. Anyone may recognise photos and read what is said about landmarks; the rest needs a token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;
use daymark::Error;
use serde::Serialize;
use subtle::ConstantTimeEq;

use crate::Options;
use crate::problem::{Problem, Result};
use crate::service::Service;

/// Guesses are not counted, so a token that other machines can try must be too long to guess.
const MIN_EXPOSED_TOKEN_CHARS: usize = 16;

pub struct Access {
    tokens: Vec<(String, Role)>,
    /// On loopback, the only names that it answers to.
    hosts: Option<Vec<String>>,
}

/// What a request's token allows. Extracting it refuses a request that has none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Add,
    Full,
}

/// Extracting it refuses a request without the token that allows everything.
pub struct FullAccess;

/// A token of 128 random bits.
pub fn new_token() -> String {
    let random = || getrandom::u64().expect("the system gives random numbers");
    format!("{:016x}{:016x}", random(), random())
}

impl Access {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let mut tokens = vec![(options.token.clone(), Role::Full)];
        tokens.extend(options.add_token.clone().map(|token| (token, Role::Add)));
        let is_local = options.listen.ip().is_loopback();
        let least = if is_local && options.hosts.is_empty() { 1 } else { MIN_EXPOSED_TOKEN_CHARS };
        if tokens.iter().any(|(token, _)| token.len() < least || !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::Invalid(format!(
                "a token needs {least} or more letters, digits or punctuation marks here"
            )));
        }
        if options.add_token.as_ref() == Some(&options.token) {
            return Err(Error::Invalid("the two tokens must differ".into()));
        }
        let hosts = options.hosts.iter().map(|host| host.to_lowercase()).chain(["localhost".into()]);
        Ok(Self { tokens, hosts: is_local.then(|| hosts.collect()) })
    }

    fn answers_to(&self, authority: &[u8]) -> bool {
        let Some(hosts) = &self.hosts else { return true };
        Authority::try_from(authority).is_ok_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']).to_lowercase();
            host.parse::<IpAddr>().is_ok() || hosts.contains(&host)
        })
    }
}

/// Keeps a web site from reading a loopback server by pointing its own name at 127.0.0.1.
pub async fn check_host(State(service): State<Arc<Service>>, request: Request, next: Next) -> Result<Response> {
    if request.headers().get(HOST).is_some_and(|host| !service.access.answers_to(host.as_bytes())) {
        let detail = "this server does not answer to that name; start it with --host NAME";
        return Err(Problem::new(StatusCode::MISDIRECTED_REQUEST, detail));
    }
    Ok(next.run(request).await)
}

impl Role {
    pub fn require_full(self) -> Result<FullAccess> {
        match self {
            Self::Full => Ok(FullAccess),
            Self::Add => Err(Problem::new(StatusCode::FORBIDDEN, "this token can only add landmarks and views")),
        }
    }
}

impl FromRequestParts<Arc<Service>> for Role {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, service: &Arc<Service>) -> Result<Self> {
        let header = request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim());
        let known = service.access.tokens.iter().find(|(token, _)| token.as_bytes().ct_eq(given.as_bytes()).into());
        let detail = "this needs the server's token, as the header Authorization: Bearer TOKEN";
        known.map(|&(_, role)| role).ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, detail))
    }
}

impl FromRequestParts<Arc<Service>> for FullAccess {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, service: &Arc<Service>) -> Result<Self> {
        Role::from_request_parts(request, service).await?.require_full()
    }
}
