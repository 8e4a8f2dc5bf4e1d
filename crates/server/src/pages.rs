//! The phone page and the catalog page, embedded, and the headers that confine them.

use axum::Router;
use axum::extract::Request;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::get;

/// Each file's path in `web/`, and its content.
macro_rules! embedded {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../web/", $path)))),*] };
}

const FILES: &[(&str, &str)] = &embedded![
    "index.html",
    "catalog.html",
    "icon.svg",
    "base.css",
    "api.js",
    "dom.js",
    "picture.js",
    "phone/phone.css",
    "phone/main.js",
    "phone/answer.js",
    "phone/language.js",
    "phone/live.js",
    "phone/position.js",
    "phone/route.js",
    "phone/speech.js",
    "phone/texts.json",
    "catalog/catalog.css",
    "catalog/main.js",
    "catalog/adding.js",
    "catalog/details.js",
    "catalog/landmark.js",
    "catalog/list.js",
    "catalog/messages.js",
    "catalog/region.js",
    "catalog/trying.js",
];

/// The pages load nothing from elsewhere, run no inline script, and cannot turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, content)| {
        let (route, kind) = match path.rsplit_once('.') {
            Some(("index", _)) => ("", "text/html"),
            Some((page, "html")) => (page, "text/html"),
            Some((_, "css")) => (path, "text/css"),
            Some((_, "js")) => (path, "text/javascript"),
            Some((_, "svg")) => (path, "image/svg+xml"),
            _ => (path, "application/json"),
        };
        router.route(
            &format!("/{route}"),
            get(async move || ([(CONTENT_TYPE, format!("{kind}; charset=utf-8"))], content)),
        )
    })
}

/// Sets the headers that every reply has.
pub async fn protect(request: Request, next: Next) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("permissions-policy"), "camera=(self), geolocation=(self)"),
    ];
    let mut response = next.run(request).await;
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
