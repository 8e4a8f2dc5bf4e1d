//! The routes under `/v1`, which `openapi.yaml` describes, and those for operators.

mod guide;
mod landmarks;
mod recognise;
mod views;

use std::sync::{Arc, LazyLock};

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::access::Role;
use crate::problem::Result;
use crate::service::Service;

type Shared = State<Arc<Service>>;

static OPENAPI: LazyLock<Value> = LazyLock::new(|| {
    let mut document: Value = serde_norway::from_str(include_str!("openapi.yaml")).expect("the document is YAML");
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    document
});

pub fn routes() -> Router<Arc<Service>> {
    use landmarks::{create, edit, list, nearby, remove, restore, show};
    Router::new()
        .route("/v1/identify", post(recognise::identify))
        .route("/v1/find", post(recognise::find))
        .route("/v1/rank", post(recognise::rank))
        .route("/v1/route", post(guide::read_route))
        .route("/v1/guide", post(guide::step))
        .route("/v1/nearby", get(nearby))
        .route("/v1/landmarks", get(list))
        .route("/v1/landmarks/{name}", get(show).post(create).put(edit).delete(remove))
        .route("/v1/landmarks/{name}/restore", post(restore))
        .route("/v1/landmarks/{name}/views", post(views::add))
        .route("/v1/landmarks/{name}/views/{number}", get(views::show).put(views::edit).delete(views::remove))
        .route("/v1/landmarks/{name}/views/{number}/photo", get(views::photo))
        .route("/v1/landmarks/{name}/views/{number}/learned", get(views::learned))
        .route("/v1/token", get(async |role: Role| Json(json!({"role": role}))))
        .route("/v1/openapi.json", get(async || Json(&*OPENAPI)))
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

async fn ready(State(service): Shared) -> Result<Json<Value>> {
    let revision = service.look_up(|service| Ok(service.catalog.revision()?)).await?;
    Ok(Json(json!({"status": "ok", "revision": revision})))
}

async fn metrics(State(service): Shared) -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], service.metrics.text(&service))
}
