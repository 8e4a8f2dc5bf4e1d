//! A landmark's views: adding, changing and erasing them, and looking at their photos.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use daymark::{Catalog, Details, Expect, Learned, Lesson, Photo, PhotoSource, Position, Region, Scene, View};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Shared;
use super::landmarks::{IfMatch, Versioned};
use crate::access::{FullAccess, Role};
use crate::problem::Result;
use crate::service::Service;
use crate::upload::{Fields, Upload, read_json};

/// The usual and the largest long side of a photo that is served, in pixels.
const SIDE: usize = 1600;
const MAX_SIDE: usize = 4096;

/// A landmark's name, and the number of one of its views.
type ViewPath = Path<(String, u32)>;

#[derive(Serialize)]
struct Added {
    #[serde(flatten)]
    learned: Learned,
    /// Another landmark that `identify` could take this one for.
    resembles: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    region: Region,
    position: Option<Position>,
}

pub async fn add(State(service): Shared, _: Role, Path(name): Path<String>, request: Request) -> Result<Response> {
    learn(&service, name, Expect::Existing, request).await
}

/// Learns the request's photo. Only a new landmark takes details, so adding never overwrites anything.
pub async fn learn(service: &Arc<Service>, name: String, expect: Expect, request: Request) -> Result<Response> {
    let mut upload = Upload::read(request, service, &service.changes).await?;
    let answer = service.change(move |service| {
        let mut lesson =
            Lesson { expect, keep_details: true, ..Lesson::new(name, PhotoSource::Loaded(upload.photo()?)) };
        lesson.region = upload.fields.region()?;
        match expect {
            Expect::New => lesson.details = details(&mut upload.fields)?,
            _ => lesson.camera = upload.fields.position()?,
        }
        upload.finish()?;
        let learned = daymark::learn_one(&service.catalog, lesson)?;
        // The view is stored by now, so it is acknowledged whatever becomes of this advice.
        let look_alike = service.identifier.look_alikes(&[&learned.landmark]).unwrap_or_default().pop();
        let status = if learned.new { StatusCode::CREATED } else { StatusCode::OK };
        Ok((status, Json(Added { learned, resembles: look_alike.map(|pair| pair.resembles) })).into_response())
    });
    answer.await
}

pub async fn show(State(service): Shared, Path((name, number)): ViewPath) -> Result<Json<View>> {
    service.look_up(move |service| Ok(Json(service.catalog.landmark(&name)?.view(number)?.clone()))).await
}

pub async fn edit(
    State(service): Shared,
    _: FullAccess,
    Path((name, number)): ViewPath,
    if_match: IfMatch,
    body: Body,
) -> Result<Versioned> {
    let (Edit { region, position }, version) = (read_json(body, &service).await?, if_match.required()?);
    service
        .change(move |service| Ok(Versioned(service.catalog.edit_view(&name, number, version, region, position)?)))
        .await
}

pub async fn remove(
    State(service): Shared,
    _: FullAccess,
    Path((name, number)): ViewPath,
    if_match: IfMatch,
) -> Result<Versioned> {
    service.change(move |service| Ok(Versioned(service.catalog.remove_view(&name, number, if_match.version())?))).await
}

/// The upright pixels, encoded afresh, so that none of the file's metadata goes with them.
pub async fn photo(
    State(service): Shared,
    _: FullAccess,
    Path((name, number)): ViewPath,
    mut fields: Fields,
) -> Result<Response> {
    let side = fields.count("size", MAX_SIDE)?.unwrap_or(SIDE);
    fields.finish()?;
    let answer = service.recognise(move |service| {
        let preview = stored(&service.catalog, &name, number)?.1.preview(side)?;
        Ok(([(CONTENT_TYPE, preview.media_type())], preview.bytes().to_vec()).into_response())
    });
    answer.await
}

pub async fn learned(State(service): Shared, _: FullAccess, Path((name, number)): ViewPath) -> Result<Json<Value>> {
    let answer = service.recognise(move |service| {
        let (View { region, .. }, photo) = stored(&service.catalog, &name, number)?;
        let image = photo.decode()?;
        let features = Scene::new(&image.to_gray(), &region).circles();
        Ok(Json(json!({"rating": daymark::rate(&image, &region), "features": features})))
    });
    answer.await
}

fn stored(catalog: &Catalog, name: &str, number: u32) -> Result<(View, Photo)> {
    let view = catalog.landmark(name)?.view(number)?.clone();
    Ok(catalog.photo(view.id).map(|photo| (view, photo))?)
}

/// The fields have the names of `learn --from`'s columns.
fn details(fields: &mut Fields) -> Result<Details> {
    let mut details =
        Details { position: fields.position()?, radius_m: fields.number("radius_m")?, ..Details::default() };
    for (name, text) in fields.take_where(daymark::Annotation::has_column) {
        details.annotation.set(&name, &text)?;
    }
    Ok(details)
}
