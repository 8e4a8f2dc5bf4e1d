//! What a request sends: named values from its query or form, and photos as its body or the form's files.
//!
//! A handler takes each thing that it knows, and [`Fields::finish`] refuses the rest, so that no typing error is
//! passed over in silence.

use std::str::FromStr;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequestParts, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use daymark::{Fix, Photo, Position, Region};
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::sync::OwnedSemaphorePermit;

use crate::problem::{Problem, Result};
use crate::queue::Queue;
use crate::service::Service;

/// The form fields that hold photos.
pub const PHOTO: &str = "photo";
pub const MODEL: &str = "model";

/// The most parts in a form, and so the most photos to rank at once.
const MAX_PARTS: usize = 256;

/// A request's photos may together have this many times the pixels of the largest, which bounds its work.
const LARGEST_PHOTOS_AT_ONCE: u64 = 4;

/// The largest JSON body or text field: room for the largest annotation.
const MAX_TEXT_BYTES: usize = 512 << 10;

/// Named values. An empty one, as a form sends for a blank input, counts as absent.
pub struct Fields(Vec<(String, String)>);

/// A request with photos. It counts against the server's budget for bodies until it is dropped.
pub struct Upload {
    pub fields: Fields,
    files: Vec<File>,
    max_pixels: u64,
    _held: OwnedSemaphorePermit,
}

struct File {
    field: String,
    /// What the client calls it. It is only ever shown, never opened.
    name: String,
    bytes: Bytes,
}

impl Fields {
    fn of(uri: &Uri) -> Self {
        let pairs = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        Self(pairs.into_owned().filter(|(_, value)| !value.is_empty()).collect())
    }

    /// Takes the fields whose name is `wanted`.
    pub fn take_where(&mut self, wanted: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        self.0.extract_if(.., |(name, _)| wanted(name)).collect()
    }

    pub fn all(&mut self, name: &str) -> Vec<String> {
        self.take_where(|other| other == name).into_iter().map(|(_, value)| value).collect()
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        let mut values = self.all(name);
        if values.len() > 1 {
            Err(Problem::invalid(format!("{name} is given more than once")))
        } else {
            Ok(values.pop())
        }
    }

    /// A value that must be `valid`, which `expected` puts in words.
    pub fn parsed<T: FromStr>(&mut self, name: &str, expected: &str, valid: impl Fn(&T) -> bool) -> Result<Option<T>> {
        let parse = |text: String| text.trim().parse().ok().filter(valid);
        let refusal = || Problem::invalid(format!("{name} must be {expected}"));
        self.text(name)?.map(|text| parse(text).ok_or_else(refusal)).transpose()
    }

    pub fn number(&mut self, name: &str) -> Result<Option<f64>> {
        self.parsed(name, "a number", |number: &f64| number.is_finite())
    }

    pub fn flag(&mut self, name: &str) -> Result<bool> {
        Ok(self.parsed(name, "true or false", |_| true)?.unwrap_or(false))
    }

    /// A whole number from 1 to `most`.
    pub fn count(&mut self, name: &str, most: usize) -> Result<Option<usize>> {
        self.parsed(name, &format!("a whole number from 1 to {most}"), |count| (1..=most).contains(count))
    }

    pub fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.text(name)?.map(|text| serde_json::from_str(&text)).transpose();
        value.map_err(|cause| Problem::invalid(format!("{name} is not the JSON expected: {cause}")))
    }

    pub fn min_score(&mut self) -> Result<Option<f32>> {
        self.parsed("min_score", "a number from 0 to 1", |score| (0.0..=1.0).contains(score))
    }

    pub fn position(&mut self) -> Result<Option<Position>> {
        match (self.number("lat")?, self.number("lon")?) {
            (Some(lat), Some(lon)) => Ok(Some(Position::new(lat, lon)?)),
            (None, None) => Ok(None),
            _ => Err(Problem::invalid("give both lat and lon, or neither")),
        }
    }

    /// The position and accuracy that are given, and where they are not, the photo's own.
    pub fn fix(&mut self, photo: &Photo) -> Result<Option<Fix>> {
        let accuracy_m = self.parsed("accuracy_m", "a distance in metres", |it: &f64| it.is_finite() && *it >= 0.0)?;
        let fix = self.position()?.map(|position| Fix { position, accuracy_m: None }).or(photo.fix());
        Ok(fix.map(|fix| Fix { accuracy_m: accuracy_m.or(fix.accuracy_m), ..fix }))
    }

    pub fn region(&mut self) -> Result<Region> {
        match (self.text("box")?, self.text("polygon")?) {
            (None, None) => Ok(Region::Whole),
            (Some(sides), None) => Ok(Region::parse_box(&sides)?),
            (None, Some(corners)) => Ok(Region::parse_polygon(&corners)?),
            (Some(_), Some(_)) => Err(Problem::invalid("give a box or a polygon, not both")),
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(not_known(name)))
    }
}

impl<S: Sync> FromRequestParts<S> for Fields {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        Ok(Self::of(&request.uri))
    }
}

impl Upload {
    /// Reads a multipart form, or takes any other body for the photo: curl sends one as a URL-encoded form.
    ///
    /// Nothing is read when `queue`, which the request is bound for, is full.
    pub async fn read(request: Request, service: &Service, queue: &Queue) -> Result<Self> {
        queue.check_room()?;
        let (head, body) = request.into_parts();
        let (body, held) = read_body(body, service.limits.body_bytes, service).await?;
        let mut upload =
            Self { fields: Fields::of(&head.uri), files: Vec::new(), max_pixels: service.limits.pixels, _held: held };
        match head.headers.get(CONTENT_TYPE).and_then(|kind| multer::parse_boundary(kind.to_str().ok()?).ok()) {
            Some(boundary) => upload.read_form(body, boundary).await?,
            None if body.is_empty() => {}
            None => upload.files.push(File { field: PHOTO.into(), name: PHOTO.into(), bytes: body }),
        }
        Ok(upload)
    }

    /// Takes the photos in this field.
    pub fn photos(&mut self, field: &str) -> Result<Vec<Photo>> {
        let files = self.files.extract_if(.., |file| file.field == field);
        let photos: Vec<_> =
            files.map(|file| Photo::from_bytes(file.name, file.bytes.into())).collect::<Result<_, _>>()?;
        photos.iter().try_for_each(|photo| photo.check_pixels(self.max_pixels))?;
        let most = LARGEST_PHOTOS_AT_ONCE * self.max_pixels;
        if photos.iter().map(Photo::size).map(|(width, height)| (width * height) as u64).sum::<u64>() > most {
            return Err(Problem::too_large(format!("the photos can have {most} pixels together at most")));
        }
        Ok(photos)
    }

    /// Takes the photo in this field, if there is one.
    pub fn optional_photo(&mut self, field: &str) -> Result<Option<Photo>> {
        let mut photos = self.photos(field)?;
        if photos.len() > 1 { Err(Problem::invalid(format!("send only one {field}"))) } else { Ok(photos.pop()) }
    }

    pub fn photo(&mut self) -> Result<Photo> {
        let refusal = || Problem::invalid("send a photo, as the body or in a multipart form's field named photo");
        self.optional_photo(PHOTO)?.ok_or_else(refusal)
    }

    pub fn finish(&self) -> Result<()> {
        self.files.first().map_or_else(|| self.fields.finish(), |file| Err(not_known(&file.field)))
    }

    async fn read_form(&mut self, body: Bytes, boundary: String) -> Result<()> {
        let malformed = |cause| Problem::new(StatusCode::BAD_REQUEST, format!("the form is malformed: {cause}"));
        let mut form = multer::Multipart::new(Body::from(body).into_data_stream(), boundary);
        while let Some(part) = form.next_field().await.map_err(malformed)? {
            if part.index() >= MAX_PARTS {
                return Err(Problem::too_large(format!("a form can have {MAX_PARTS} parts at most")));
            }
            let field = part.name().unwrap_or_default().to_owned();
            let file_name = part.file_name().filter(|name| !name.is_empty()).map(String::from);
            let bytes = part.bytes().await.map_err(malformed)?;
            if [PHOTO, MODEL].contains(&field.as_str()) {
                self.files.push(File { name: file_name.unwrap_or_else(|| field.clone()), field, bytes });
            } else if let Some(text) = str::from_utf8(&bytes).ok().filter(|text| text.len() <= MAX_TEXT_BYTES) {
                self.fields.0.extend((!text.is_empty()).then(|| (field, text.into())));
            } else {
                return Err(Problem::invalid(format!(
                    "the field {field:?} is not a short text; a photo goes in photo"
                )));
            }
        }
        Ok(())
    }
}

pub async fn read_json<T: DeserializeOwned>(body: Body, service: &Service) -> Result<T> {
    let bytes = read_text_file(body, service).await?;
    serde_json::from_slice(&bytes)
        .map_err(|cause| Problem::invalid(format!("the body is not the JSON expected: {cause}")))
}

pub async fn read_text_file(body: Body, service: &Service) -> Result<Bytes> {
    Ok(read_body(body, MAX_TEXT_BYTES, service).await?.0)
}

/// Budget is taken as bytes arrive, so a client that only announces a large body holds none.
async fn read_body(mut body: Body, limit: usize, service: &Service) -> Result<(Bytes, OwnedSemaphorePermit)> {
    let budget =
        |bytes: usize| service.body_budget.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Problem::busy());
    let read = async {
        let (mut bytes, mut held) = (Vec::new(), budget(0)?);
        loop {
            if (bytes.len() as u64).saturating_add(body.size_hint().lower()) > limit as u64 {
                return Err(Problem::too_large(format!("the body can have {limit} bytes at most")));
            }
            let Some(frame) = body.frame().await else { return Ok((bytes.into(), held)) };
            let frame = frame.map_err(|_| Problem::new(StatusCode::BAD_REQUEST, "the body broke off"))?;
            let data = frame.into_data().unwrap_or_default();
            held.merge(budget(data.len())?);
            bytes.extend_from_slice(&data);
        }
    };
    let late = || Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive; send a smaller photo");
    tokio::time::timeout(service.limits.timeout, read).await.unwrap_or_else(|_| Err(late()))
}

fn not_known(name: &str) -> Problem {
    Problem::invalid(format!("{name:?} is not a field of this request; /v1/openapi.json lists them"))
}
