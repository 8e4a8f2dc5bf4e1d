//! Listing, creating, editing and removing landmarks. A landmark's version is its `ETag`.

use axum::Json;
use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use daymark::{Annotation, Details, Expect, Landmark, Listing, Position};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Shared;
use crate::access::{FullAccess, Role};
use crate::problem::{Problem, Result};
use crate::service::Service;
use crate::upload::{Fields, read_json};

/// The usual and the largest number of landmarks in one reply.
const PAGE: usize = 50;
const MAX_PAGE: usize = 200;

/// The usual and the largest distance that counts as near, in metres. The work grows with the landmarks inside it.
const NEAR_M: f64 = 500.0;
const MAX_NEAR_M: f64 = 50_000.0;

/// A landmark as a reply, with its version as the `ETag`.
pub struct Versioned(pub Landmark);

/// The request's `If-Match` header.
#[derive(Clone, Copy)]
pub enum IfMatch {
    Absent,
    Any,
    Version(i64),
}

/// The body of an edit. What a reply has besides is allowed, so that a reply can be changed and sent back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    name: Option<String>,
    position: Option<Position>,
    radius_m: Option<f64>,
    #[serde(default)]
    annotation: Annotation,
    version: Option<i64>,
    #[serde(rename = "views")]
    _views: Option<IgnoredAny>,
}

#[derive(Serialize)]
struct Near {
    #[serde(flatten)]
    landmark: Landmark,
    distance_m: f64,
}

pub async fn list(State(service): Shared, role: Result<Role>, mut fields: Fields) -> Result<Json<Value>> {
    let (search, after) = (fields.text("search")?.unwrap_or_default(), fields.text("after")?.unwrap_or_default());
    let listing = Listing { search, after, removed: fields.flag("removed")? };
    let limit = fields.count("limit", MAX_PAGE)?.unwrap_or(PAGE);
    fields.finish()?;
    if listing.removed {
        role?.require_full()?;
    }
    let mut landmarks = service.look_up(move |service| Ok(service.catalog.page(&listing, limit + 1)?)).await?;
    let next = (landmarks.len() > limit).then(|| landmarks[limit - 1].name.clone());
    landmarks.truncate(limit);
    Ok(Json(json!({"landmarks": landmarks, "next": next})))
}

pub async fn nearby(State(service): Shared, mut fields: Fields) -> Result<Json<Value>> {
    let position = fields.position()?.ok_or_else(|| Problem::invalid("give lat and lon"))?;
    let expected = format!("a distance from 0 to {MAX_NEAR_M} metres");
    let radius_m = fields.parsed("radius_m", &expected, |it| (0.0..=MAX_NEAR_M).contains(it))?.unwrap_or(NEAR_M);
    let limit = fields.count("limit", MAX_PAGE)?.unwrap_or(PAGE);
    fields.finish()?;
    let near = service.look_up(move |service| Ok(service.catalog.near(position, radius_m, limit)?)).await?;
    let near: Vec<_> = near.into_iter().map(|(landmark, distance_m)| Near { landmark, distance_m }).collect();
    Ok(Json(json!({"landmarks": near})))
}

pub async fn show(State(service): Shared, Path(name): Path<String>) -> Result<Versioned> {
    service.look_up(move |service| Ok(Versioned(service.catalog.landmark(&name)?))).await
}

pub async fn create(State(service): Shared, _: Role, Path(name): Path<String>, request: Request) -> Result<Response> {
    super::views::learn(&service, name, Expect::New, request).await
}

pub async fn edit(
    State(service): Shared,
    _: FullAccess,
    Path(name): Path<String>,
    if_match: IfMatch,
    body: Body,
) -> Result<Versioned> {
    let edit: Edit = read_json(body, &service).await?;
    let version = match (if_match, edit.version) {
        (IfMatch::Absent, Some(version)) => Some(version),
        _ => if_match.required()?,
    };
    let details = Details { position: edit.position, radius_m: edit.radius_m, annotation: edit.annotation };
    let new_name = edit.name.unwrap_or_else(|| name.clone());
    service.change(move |service| Ok(Versioned(service.catalog.edit(&name, version, &new_name, details)?))).await
}

pub async fn remove(
    State(service): Shared,
    _: FullAccess,
    Path(name): Path<String>,
    if_match: IfMatch,
    mut fields: Fields,
) -> Result<StatusCode> {
    let purge = fields.flag("purge")?;
    fields.finish()?;
    let removal = move |service: &Service| match purge {
        true => Ok(service.catalog.purge(&name)?),
        false => Ok(service.catalog.remove(&name, if_match.version()).map(drop)?),
    };
    service.change(removal).await.map(|()| StatusCode::NO_CONTENT)
}

pub async fn restore(State(service): Shared, _: FullAccess, Path(name): Path<String>) -> Result<Versioned> {
    service.change(move |service| Ok(Versioned(service.catalog.restore(&name)?))).await
}

impl IntoResponse for Versioned {
    fn into_response(self) -> Response {
        ([(ETAG, format!("\"{}\"", self.0.version))], Json(self.0)).into_response()
    }
}

impl IfMatch {
    pub fn version(self) -> Option<i64> {
        if let Self::Version(version) = self { Some(version) } else { None }
    }

    /// An edit must say which version it started from, or that it means to overwrite any.
    pub fn required(self) -> Result<Option<i64>> {
        let detail = "send the landmark's ETag as If-Match, so that nobody's edit is overwritten, or * to overwrite it";
        if let Self::Absent = self {
            Err(Problem::new(StatusCode::PRECONDITION_REQUIRED, detail))
        } else {
            Ok(self.version())
        }
    }
}

impl<S: Sync> FromRequestParts<S> for IfMatch {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let Some(header) = request.headers.get(IF_MATCH) else { return Ok(Self::Absent) };
        if header == "*" {
            return Ok(Self::Any);
        }
        // A proxy that compresses replies marks their tags as weak.
        let quoted = header.to_str().unwrap_or_default().trim_start_matches("W/");
        let version = quoted.strip_prefix('"').and_then(|tag| tag.strip_suffix('"')?.parse().ok());
        version
            .map(Self::Version)
            .ok_or_else(|| Problem::invalid("If-Match must be the landmark's ETag, quotes included"))
    }
}
