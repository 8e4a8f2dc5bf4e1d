//! Errors as RFC 9457 problem details.

use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use daymark::Error;
use serde_json::json;

const PROBLEM_JSON: HeaderValue = HeaderValue::from_static("application/problem+json");

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Why a request failed, in words for its sender.
#[derive(Debug)]
pub struct Problem {
    status: StatusCode,
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into() }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    }

    pub fn unavailable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }

    pub fn busy() -> Self {
        Self::unavailable("the server is busy; try again in a moment")
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::BadFile { .. } | Error::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Error::TooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            Error::NotFound(_) => StatusCode::NOT_FOUND,
            Error::Conflict(_) => StatusCode::CONFLICT,
            Error::Stale(_) => StatusCode::PRECONDITION_FAILED,
            _ => {
                // It names a path or a database's address, which is for the operator alone.
                tracing::error!(%error, "the catalog failed");
                return Self::unavailable("the catalog cannot be used just now; the server's log says why");
            }
        };
        Self::new(status, error.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self { status, detail } = self;
        let body = json!({"type": "about:blank", "title": status.canonical_reason(), "status": status.as_u16(), "detail": detail});
        let mut response = (status, [(CONTENT_TYPE, PROBLEM_JSON)], body.to_string()).into_response();
        response.headers_mut().extend(match status {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => None,
        });
        response
    }
}

/// Gives the router's own errors, such as 404 and 405, the same form as ours.
///
/// A refused request's body may be unread, which ends its connection. The client must be told, or it would send its
/// next request there.
pub async fn for_every_error(request: Request, next: Next) -> Response {
    let has_body = !request.body().is_end_stream();
    let response = next.run(request).await;
    if response.status().as_u16() < 400 {
        return response;
    }
    let (mut head, mut body) = response.into_parts();
    head.headers.extend(has_body.then_some((CONNECTION, HeaderValue::from_static("close"))));
    if head.headers.insert(CONTENT_TYPE, PROBLEM_JSON) != Some(PROBLEM_JSON) {
        head.headers.remove(CONTENT_LENGTH);
        let problem = Problem::new(head.status, "/v1/openapi.json lists the paths, their methods and their parameters");
        body = problem.into_response().into_body();
    }
    Response::from_parts(head, body)
}
