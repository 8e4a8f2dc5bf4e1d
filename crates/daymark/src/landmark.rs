//! Landmarks and their views: the user's data, from which everything else is derived.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Position, Region, Result};

/// The longest name, in characters.
const MAX_NAME_CHARS: usize = 200;

/// The most that one landmark's annotation may hold, as JSON.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// How deep its data may nest. JSON is read to a depth of 128, which must hold the catalog's and replies' own levels.
const MAX_DATA_DEPTH: usize = 64;

/// The largest visibility radius: a mountain, seen on a clear day.
const MAX_RADIUS_M: f64 = 200_000.0;

/// A landmark's number in its catalog. It is never used again, even after the landmark is purged.
pub type LandmarkId = i64;

/// A view's number in its catalog. It is never used again, and later views have higher ones.
pub type ViewId = i64;

/// A named rigid thing: a sign, logo, facade or monument.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Landmark {
    /// Its number in this catalog.
    #[serde(skip)]
    pub id: LandmarkId,
    /// Its name, unique in the catalog.
    pub name: String,
    /// The catalog's revision when it last changed. An edit can insist on it, so as not to overwrite another.
    pub version: i64,
    /// What the user says about it.
    #[serde(flatten)]
    pub details: Details,
    /// Its photos, oldest first.
    pub views: Vec<View>,
}

/// One photo of a landmark, and the region of it that counts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct View {
    /// Its number in this catalog.
    #[serde(skip)]
    pub id: ViewId,
    /// Its number among the landmark's views, from 1. Removing a view renumbers no other.
    pub number: u32,
    /// The name of the file that it came from, without the folder.
    pub source: String,
    /// The SHA-256 digest of that file, in hexadecimal.
    pub sha256: String,
    /// The upright photo's width.
    pub width: usize,
    /// The upright photo's height.
    pub height: usize,
    /// The part that shows the landmark.
    pub region: Region,
    /// Where the camera stood.
    pub position: Option<Position>,
}

/// What the user says about a landmark, besides its name and photos.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Details {
    /// Where it is.
    pub position: Option<Position>,
    /// From how far it can be seen, in metres, where that is not the default.
    pub radius_m: Option<f64>,
    /// What to tell someone who is looking at it.
    pub annotation: Annotation,
}

/// Text by language tag, in lower case (`de`, `pt-br`), or under [`Annotation::ANY_LANGUAGE`].
pub type Translations = BTreeMap<String, String>;

/// What to tell someone who is looking at a landmark.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Annotation {
    /// A heading.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub title: Translations,
    /// A few sentences.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub description: Translations,
    /// Where to read more: an http or https URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// Anything else, for the user's own programs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<serde_json::Value>,
}

impl Landmark {
    /// Where it is: its own position, or else where its first photo that has one was taken.
    pub fn place(&self) -> Option<Position> {
        self.details.position.or_else(|| self.views.iter().find_map(|view| view.position))
    }

    /// The view with this number.
    pub fn view(&self, number: u32) -> Result<&View> {
        let view = self.views.iter().find(|view| view.number == number);
        view.ok_or_else(|| Error::NotFound(format!("{:?} has no view {number}", self.name)))
    }

    /// `name` in Unicode's composed form. Keyboards type `é` as one character, and macOS names files with two.
    pub(crate) fn plain_name(name: &str) -> String {
        name.nfc().collect()
    }

    /// Checks that `name` can name a landmark, on a line of output and in a URL.
    pub fn check_name(name: &str) -> Result<()> {
        let fault = if name.chars().count() > MAX_NAME_CHARS {
            return Err(Error::Invalid(format!("a landmark's name can have {MAX_NAME_CHARS} characters at most")));
        } else if matches!(name.trim(), "" | "." | "..") {
            "says nothing"
        } else if name.trim() != name {
            "starts or ends with a space"
        } else if name.contains(char::is_control) {
            "has a line break or another control character"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("the landmark name {name:?} {fault}")))
    }
}

impl View {
    /// Whether it is this region of the photo with this digest.
    pub(crate) fn shows(&self, sha256: &str, region: &Region) -> bool {
        self.sha256 == sha256 && self.region == *region
    }
}

impl Details {
    /// Takes whatever `newer` states, and keeps the rest.
    pub fn merge(&mut self, newer: Self) {
        self.position = newer.position.or(self.position);
        self.radius_m = newer.radius_m.or(self.radius_m);
        let (mine, newer) = (&mut self.annotation, newer.annotation);
        mine.title.extend(newer.title);
        mine.description.extend(newer.description);
        mine.link = newer.link.or(mine.link.take());
        mine.data = newer.data.or(mine.data.take());
    }

    /// Checks every value against its range.
    pub fn check(&self) -> Result<()> {
        self.position.map(|at| Position::new(at.lat, at.lon)).transpose()?;
        if let Some(radius) = self.radius_m.filter(|radius| !(1.0..=MAX_RADIUS_M).contains(radius)) {
            return Err(Error::Invalid(format!("the radius {radius} is not between 1 and {MAX_RADIUS_M} metres")));
        }
        self.annotation.check()
    }
}

impl Annotation {
    /// The key of a title or description for which no language was given.
    pub const ANY_LANGUAGE: &str = "default";

    /// What a table's column for `field` in this language is called: `title`, or `title:de`.
    pub fn column(field: &str, language: &str) -> String {
        if language == Self::ANY_LANGUAGE { field.into() } else { format!("{field}:{language}") }
    }

    /// Whether a table's column or a form's field of this name belongs to an annotation.
    pub fn has_column(column: &str) -> bool {
        matches!(column, "link" | "data") || matches!(column.split(':').next(), Some("title" | "description"))
    }

    /// Sets what a column that [`Annotation::has_column`] accepts stands for.
    pub fn set(&mut self, column: &str, text: &str) -> Result<()> {
        let not_json = |cause| Error::Invalid(format!("data is not JSON ({cause})"));
        match column.split_once(':').unwrap_or((column, Self::ANY_LANGUAGE)) {
            ("title", language) => drop(self.title.insert(language.to_lowercase(), text.into())),
            ("description", language) => drop(self.description.insert(language.to_lowercase(), text.into())),
            ("link", _) => self.link = Some(text.into()),
            ("data", _) => self.data = serde_json::from_str(text).map_err(not_json)?,
            _ => return Err(Error::Invalid(format!("an annotation has no {column}"))),
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        if let Some(tag) = self.title.keys().chain(self.description.keys()).find(|tag| !is_language_key(tag)) {
            return Err(Error::Invalid(format!("{tag:?} is not a lower-case language tag, such as de or pt-br")));
        }
        if let Some(link) = self.link.as_ref().filter(|link| !is_web_link(link)) {
            return Err(Error::Invalid(format!("the link {link:?} is not an http:// or https:// address")));
        }
        if self.data.as_ref().is_some_and(|data| depth(data) > MAX_DATA_DEPTH) {
            return Err(Error::Invalid(format!("data can nest {MAX_DATA_DEPTH} levels deep at most")));
        }
        if self.to_json().len() > MAX_ANNOTATION_BYTES {
            return Err(Error::Invalid(format!("the annotation is over {} KB", MAX_ANNOTATION_BYTES >> 10)));
        }
        Ok(())
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("maps with text keys serialise")
    }
}

fn depth(json: &serde_json::Value) -> usize {
    let inner = json.as_array().into_iter().flatten().chain(json.as_object().into_iter().flat_map(|it| it.values()));
    usize::from(json.is_array() || json.is_object()) + inner.map(depth).max().unwrap_or(0)
}

fn is_language_key(key: &str) -> bool {
    let is_subtag = |part: &str| {
        (1..=8).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    let language = key.split('-').next().unwrap_or_default();
    key == Annotation::ANY_LANGUAGE || (2..=3).contains(&language.len()) && key.split('-').all(is_subtag)
}

fn is_web_link(link: &str) -> bool {
    url::Url::parse(link).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn details(json: serde_json::Value) -> Details {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn merging_keeps_what_is_not_restated() {
        let mut kept = details(json!({"radius_m": 50, "annotation": {"title": {"default": "Tower", "de": "Turm"}}}));
        kept.merge(details(json!({"annotation": {"title": {"de": "Uhrturm"}}})));
        assert_eq!(
            kept,
            details(json!({"radius_m": 50, "annotation": {"title": {"default": "Tower", "de": "Uhrturm"}}}))
        );
    }

    #[test]
    fn unsafe_or_senseless_values_are_refused() {
        for bad in [
            json!({"annotation": {"link": "javascript:alert(1)"}}),
            json!({"annotation": {"title": {"german": "Turm"}}}),
            json!({"annotation": {"data": "x".repeat(MAX_ANNOTATION_BYTES)}}),
            json!({"annotation": {"data": (0..MAX_DATA_DEPTH).fold(json!({}), |inner, _| json!([inner]))}}),
            json!({"radius_m": 0}),
        ] {
            assert!(details(bad).check().is_err());
        }
        for name in ["", " a", "a\nb", "..", &"n".repeat(MAX_NAME_CHARS + 1)] {
            assert!(Landmark::check_name(name).is_err(), "{name:?}");
        }
        assert!(Landmark::check_name("Café <b>/ 東京").is_ok());
    }
}
