//! Identifying, finding and ranking. The photos are dropped once they are answered.

use axum::Json;
use axum::extract::{Request, State};
use daymark::{
    Catalog, Detector, FindOptions, Found, Identification, IdentifyOptions, Listing, Method, RankOptions, Ranked,
    Region, Subjects,
};
use serde::Serialize;

use super::Shared;
use crate::problem::{Problem, Result};
use crate::upload::{MODEL, PHOTO, Upload};

/// The most views that one request looks for. Anyone may ask, and each view costs time in every photo.
const MAX_TARGETS: usize = 100;

const MAX_CANDIDATES: usize = 20;

#[derive(Serialize)]
pub struct Identified {
    source: String,
    #[serde(flatten)]
    identification: Identification,
}

#[derive(Serialize)]
pub struct Ranking {
    results: Vec<Ranked>,
}

pub async fn identify(State(service): Shared, request: Request) -> Result<Json<Identified>> {
    let mut upload = Upload::read(request, &service, &service.recognitions).await?;
    let answer = service.recognise(move |service| {
        let (photo, mut options) = (upload.photo()?, IdentifyOptions::default());
        let fix = upload.fields.fix(&photo)?;
        options.min_score = upload.fields.min_score()?.unwrap_or(options.min_score);
        options.candidates = upload.fields.count("candidates", MAX_CANDIDATES)?.unwrap_or(options.candidates);
        upload.finish()?;
        let identification = service.identifier.identify_photo(&photo, fix, &options)?;
        service.metrics.count_identification(identification.status);
        Ok(Json(Identified { source: photo.name().into(), identification }))
    });
    answer.await
}

pub async fn find(State(service): Shared, request: Request) -> Result<Json<Found>> {
    let mut upload = Upload::read(request, &service, &service.recognitions).await?;
    let answer = service.recognise(move |service| {
        let (photo, model, mut options) = (upload.photo()?, upload.optional_photo(MODEL)?, FindOptions::default());
        let (region, names) = (upload.fields.region()?, upload.fields.all("landmark"));
        options.min_score = upload.fields.min_score()?.unwrap_or(options.min_score);
        upload.finish()?;
        let detector = match model {
            Some(model) if names.is_empty() => {
                Detector::new(&Subjects::from_photo(&model, &region), &Method::default(), options)?.into()
            }
            None if region == Region::Whole => {
                let key = (service.catalog.revision()?, names, options);
                service
                    .detectors
                    .get(key, |(_, names, options)| detector_of(&service.catalog, names, options.clone()))?
            }
            _ => return Err(Problem::invalid("give a model photo with its box or polygon, or else landmarks' names")),
        };
        let image = photo.decode()?;
        Ok(Json(Found::in_photo(photo.name().into(), &image, detector.find(&image))))
    });
    answer.await
}

pub async fn rank(State(service): Shared, request: Request) -> Result<Json<Ranking>> {
    let mut upload = Upload::read(request, &service, &service.recognitions).await?;
    let catalog = service.catalog.clone();
    // On one of the recognition threads, it could not hand its photos to the others.
    let answer = service.recognitions.run(move || {
        let (model, photos, region) = (upload.optional_photo(MODEL)?, upload.photos(PHOTO)?, upload.fields.region()?);
        let (diverse, neural) = (upload.fields.flag("diverse")?, catalog.neural()?);
        let options = RankOptions { diverse, neural, ..RankOptions::default() };
        upload.finish()?;
        let refusal = || Problem::invalid("send a multipart form with one model and one or more photo fields");
        let model = model.filter(|_| !photos.is_empty()).ok_or_else(refusal)?;
        let mut unreadable = None;
        let report = |outcome: daymark::Result<()>| unreadable = unreadable.take().or(outcome.err());
        let results = daymark::rank(&model, &region, photos.into_iter().map(Ok), &options, report)?;
        unreadable.map_or_else(|| Ok(Json(Ranking { results })), |error| Err(error.into()))
    });
    answer.await
}

fn detector_of(catalog: &Catalog, names: &[String], options: FindOptions) -> Result<Detector> {
    let landmarks = match names {
        [] => catalog.page(&Listing::default(), MAX_TARGETS + 1)?,
        _ => names.iter().take(MAX_TARGETS + 1).map(|name| catalog.landmark(name)).collect::<Result<_, _>>()?,
    };
    if landmarks.iter().map(|landmark| landmark.views.len()).sum::<usize>() > MAX_TARGETS {
        return Err(Problem::invalid(format!("find looks for {MAX_TARGETS} views at most; name fewer as landmark")));
    }
    Ok(Detector::new(&Subjects::from_landmarks(catalog, &landmarks)?, &Method::default(), options)?)
}
