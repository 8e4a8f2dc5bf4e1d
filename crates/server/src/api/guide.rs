//! Guiding along a route. The client carries the route and the journey's state, so any replica can take any frame.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use daymark::{Guidance, Guide, GuideState, Moment, Route};
use serde::Serialize;

use super::Shared;
use crate::problem::{Problem, Result};
use crate::service::Service;
use crate::upload::{Upload, read_text_file};

/// The route comes with every frame, and its landmarks are read whenever the catalog has changed.
const MAX_STOPS: usize = 500;

#[derive(Serialize)]
pub struct Step {
    #[serde(flatten)]
    guidance: Guidance,
    state: GuideState,
}

pub async fn read_route(State(service): Shared, body: Body) -> Result<Json<Route>> {
    let file = read_text_file(body, &service).await?;
    let answer = service.recognise(move |service| {
        let (route, _skipped_columns) = Route::parse("the route".as_ref(), &file)?;
        Ok(Json(guide_for(service, route)?.route().clone()))
    });
    answer.await
}

pub async fn step(State(service): Shared, request: Request) -> Result<Json<Step>> {
    let mut upload = Upload::read(request, &service, &service.recognitions).await?;
    let answer = service.recognise(move |service| {
        let (photo, fields) = (upload.photo()?, &mut upload.fields);
        let (route, time_s) = (fields.json("route")?, fields.number("time_s")?);
        let (route, time_s) = route.zip(time_s).ok_or_else(|| Problem::invalid("give a route and time_s"))?;
        let frame = fields.parsed("frame", "a whole number from 0", |&frame: &i64| frame >= 0)?;
        let at = Moment { frame: frame.unwrap_or(0).unsigned_abs(), time_s };
        let (mut state, fix) = (fields.json("state")?.unwrap_or_default(), fields.fix(&photo)?);
        upload.finish()?;
        let guidance = guide_for(service, route)?.step(&mut state, &photo.decode()?, at, fix)?;
        Ok(Json(Step { guidance, state }))
    });
    answer.await
}

fn guide_for(service: &Service, route: Route) -> Result<Arc<Guide>> {
    if route.stops.len() > MAX_STOPS {
        return Err(Problem::too_large(format!("a route can have {MAX_STOPS} stops at most here")));
    }
    service.guides.get((service.catalog.revision()?, route), |(_, route)| {
        Ok(Guide::with_identifier(&service.catalog, service.identifier.clone(), route.clone())?)
    })
}
