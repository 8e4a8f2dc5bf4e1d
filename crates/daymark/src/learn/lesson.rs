//! What there is to learn, and reading it from a table or a folder.

use std::path::{Path, PathBuf};

use crate::{Annotation, Details, Error, Expect, Landmark, Photo, Position, Region, Result, Row, Table, photo_paths};

const REQUIRED_COLUMNS: [&str; 2] = ["landmark", "image"];
const OPTIONAL_COLUMNS: [&str; 14] = [
    "x",
    "y",
    "w",
    "h",
    "polygon",
    "lat",
    "lon",
    "radius_m",
    "title",
    "title:*",
    "description",
    "description:*",
    "link",
    "data",
];

/// One photo to learn a landmark from.
#[derive(Clone, Debug)]
pub struct Lesson {
    /// The landmark's name. A further photo under the same name is a further view.
    pub landmark: String,
    /// The photo.
    pub photo: PhotoSource,
    /// The part of it that shows the landmark.
    pub region: Region,
    /// Details to merge into the landmark's.
    pub details: Details,
    /// Whether a detail that the landmark has already stays, where `details` states another.
    pub keep_details: bool,
    /// Where the camera stood, for a photo whose EXIF does not say.
    pub camera: Option<Position>,
    /// Whether the landmark must be new, or there already.
    pub expect: Expect,
}

/// A photo that is in a file or in memory.
#[derive(Clone, Debug)]
pub enum PhotoSource {
    /// It is read when its turn comes.
    File(PathBuf),
    /// It has been read.
    Loaded(Photo),
}

/// What a table or a folder holds to learn.
pub struct Lessons {
    /// A lesson, or why there is none, for each row or photo.
    pub lessons: Vec<Result<Lesson>>,
    /// Something that the user should know, though it stops nothing.
    pub warning: Option<String>,
}

impl Lesson {
    /// A lesson on all of `photo`, with no details.
    pub fn new(landmark: impl Into<String>, photo: PhotoSource) -> Self {
        let (region, details, expect) = Default::default();
        let landmark = Landmark::plain_name(&landmark.into());
        Self { landmark, photo, region, details, keep_details: false, camera: None, expect }
    }

    /// The lesson in a row with the columns `landmark` and `image`, and any of the others that `learn --from` takes.
    pub fn from_row(row: Row) -> Result<Self> {
        let lesson = Self::new(row.required("landmark")?, PhotoSource::File(row.path("image")?));
        let region = match (row.rect()?, row.text("polygon")) {
            (None, None) => Region::Whole,
            (Some(rect), None) => Region::Box(rect),
            (None, Some(corners)) => Region::parse_polygon(corners).map_err(|cause| row.error(cause))?,
            (Some(_), Some(_)) => return Err(row.error("give a box or a polygon, not both")),
        };
        let details =
            Details { position: row.position()?, radius_m: row.number("radius_m")?, annotation: annotation(row)? };
        Landmark::check_name(&lesson.landmark).and_then(|()| details.check()).map_err(|cause| row.error(cause))?;
        // A landmark's rows may each give another position, so its views keep them all.
        Ok(Self { region, camera: details.position, details, ..lesson })
    }
}

impl PhotoSource {
    pub(super) fn open(self) -> Result<Photo> {
        match self {
            Self::File(path) => Photo::open(path),
            Self::Loaded(photo) => Ok(photo),
        }
    }

    pub(super) fn bytes_held(&self) -> usize {
        match self {
            Self::File(_) => 0,
            Self::Loaded(photo) => photo.bytes().len(),
        }
    }
}

impl Lessons {
    /// Reads a CSV table with a row for each photo, or a folder with a folder for each landmark.
    pub fn read(path: &Path) -> Result<Self> {
        if path.is_dir() {
            let lessons = photo_paths(&[path]).into_iter().map(|photo| in_folder(path, photo?)).collect();
            return Ok(Self { lessons, warning: None });
        }
        let table = Table::read(path, &REQUIRED_COLUMNS, &OPTIONAL_COLUMNS)?;
        if table.rows().len() == 0 {
            return Err(Error::bad_file(path.display(), "the table has no rows"));
        }
        Ok(Self { lessons: table.rows().map(Lesson::from_row).collect(), warning: table.warning() })
    }
}

/// A photo in a subfolder shows the landmark that the subfolder is named for. One at the top is named for itself.
fn in_folder(root: &Path, photo: PathBuf) -> Result<Lesson> {
    let relative = photo.strip_prefix(root).unwrap_or(&photo);
    let name = relative.parent().and_then(|folder| folder.iter().next()).or(relative.file_stem());
    let name = name.unwrap_or_default().to_string_lossy().trim().to_owned();
    Landmark::check_name(&name).map_err(|cause| Error::bad_file(photo.display(), cause))?;
    Ok(Lesson::new(name, PhotoSource::File(photo)))
}

fn annotation(row: Row) -> Result<Annotation> {
    let mut annotation = Annotation::default();
    for (column, text) in row.cells().filter(|(column, _)| Annotation::has_column(column)) {
        annotation.set(column, text).map_err(|cause| row.error(cause))?;
    }
    Ok(annotation)
}
