//! The export file: an uncompressed tar archive of the user's data, with nothing that was derived from it.
//!
//! ```text
//! daymark-export.json    {"format": 1}
//! route.json             the stops, if it is a packed route
//! 1/landmark.json        name, details and views
//! 1/1.jpg, 1/2.png ...   each view's photo as it was given, in the order of the views
//! 2/landmark.json ...
//! end.json               {"landmarks": 2}, without which the file was cut short
//! ```
//!
//! Reading goes through it once and unpacks nothing, so no name in it ever becomes a path.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::write_whole;
use crate::catalog::sha256;
use crate::media::MAX_PHOTO_BYTES;
use crate::{Catalog, Details, Error, Landmark, Lesson, Photo, PhotoSource, Position, Region, Result, Route};

const FORMAT: u32 = 1;
const START: &str = "daymark-export.json";
const ROUTE: &str = "route.json";
const LANDMARK: &str = "landmark.json";
const END: &str = "end.json";

/// Room for the most views with polygons of a hundred corners, and for the longest route.
const MAX_JSON_BYTES: u64 = 64 << 20;

/// Tar pads each entry to a multiple of this, which is also the size of a header.
const BLOCK: u64 = 512;

#[derive(Serialize, Deserialize)]
struct Start {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct ExportedLandmark {
    name: String,
    details: Details,
    views: Vec<ExportedView>,
}

#[derive(Serialize, Deserialize)]
struct ExportedView {
    source: String,
    sha256: String,
    region: Region,
    position: Option<Position>,
}

#[derive(Serialize, Deserialize)]
struct End {
    landmarks: usize,
}

/// Writes `landmarks` and their photos to one file, and gives their number.
pub fn export(catalog: &Catalog, landmarks: impl IntoIterator<Item = Result<Landmark>>, path: &Path) -> Result<usize> {
    write_export(catalog, None, landmarks, path)
}

/// As [`export`], with a route through the landmarks if one is given.
pub(crate) fn write_export(
    catalog: &Catalog,
    route: Option<&Route>,
    landmarks: impl IntoIterator<Item = Result<Landmark>>,
    path: &Path,
) -> Result<usize> {
    write_whole(path, |file| {
        let mut archive = tar::Builder::new(file);
        let mut add = |name: &str, bytes: &[u8]| {
            if name.ends_with(".json") && bytes.len() as u64 > MAX_JSON_BYTES {
                let cause = format!("its {name} would be over the {} MB that `import` reads", MAX_JSON_BYTES >> 20);
                return Err(Error::TooLarge { file: path.display().to_string(), cause });
            }
            append(&mut archive, name, bytes).map_err(Error::io(path))
        };
        add(START, &to_json(&Start { format: FORMAT }))?;
        route.into_iter().try_for_each(|route| add(ROUTE, &to_json(route)))?;
        let mut count = 0;
        for landmark in landmarks {
            let Landmark { name, details, views, .. } = landmark?;
            let ids: Vec<_> = views.iter().map(|view| view.id).collect();
            let exported = |it: crate::View| ExportedView {
                source: it.source,
                sha256: it.sha256,
                region: it.region,
                position: it.position,
            };
            let views = views.into_iter().map(exported).collect();
            count += 1;
            add(&format!("{count}/{LANDMARK}"), &to_json(&ExportedLandmark { name, details, views }))?;
            for (number, id) in (1..).zip(ids) {
                let photo = catalog.photo(id)?;
                add(&format!("{count}/{number}.{}", photo.extension()), photo.bytes())?;
            }
        }
        add(END, &to_json(&End { landmarks: count }))?;
        archive.finish().map_err(Error::io(path))?;
        Ok(count)
    })
}

/// The views in an export file, as lessons for [`learn`](crate::learn). Damage ends them with an error.
pub fn read_export(path: &Path) -> Result<impl Iterator<Item = Result<Lesson>> + use<>> {
    let mut reader = Some(Reader::open(path)?);
    Ok(std::iter::from_fn(move || {
        let next = reader.as_mut()?.lesson();
        reader.take_if(|_| !matches!(next, Ok(Some(_))));
        next.transpose().map(Result::flatten)
    }))
}

/// Whether the file starts as an export does. A tar archive starts with its first entry's name.
pub(crate) fn is_export(path: &Path) -> bool {
    let mut start = [0; START.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == START.as_bytes()
}

/// The route that was packed with an export's landmarks.
pub(crate) fn read_packed_route(path: &Path) -> Result<Route> {
    let mut reader = Reader::open(path)?;
    match reader.entry(MAX_JSON_BYTES)? {
        (name, route) if name == ROUTE => reader.parse(&route),
        _ => Err(Error::bad_file(reader.name, "it holds landmarks and no route; `daymark pack` writes both")),
    }
}

struct Reader {
    name: String,
    file: BufReader<File>,
    /// The landmark whose photos come next, with the views that are left, last first.
    landmark: Option<ExportedLandmark>,
    count: usize,
}

impl Reader {
    fn open(path: &Path) -> Result<Self> {
        let file = BufReader::new(File::open(path).map_err(Error::io(path))?);
        let mut reader = Self { name: path.display().to_string(), file, landmark: None, count: 0 };
        let start = reader.entry(MAX_JSON_BYTES).ok().filter(|(name, _)| name == START);
        let (_, start) =
            start.ok_or_else(|| Error::bad_file(&reader.name, "not a file that `daymark export` wrote"))?;
        let Start { format } = reader.parse(&start)?;
        if format > FORMAT {
            let cause =
                format!("written by a newer Daymark (format {format}, and this one reads up to {FORMAT}); upgrade it");
            return Err(Error::bad_file(&reader.name, cause));
        }
        Ok(reader)
    }

    /// The outer error ends the file, and the inner one spoils a single view.
    fn lesson(&mut self) -> Result<Option<Result<Lesson>>> {
        loop {
            if let Some(ExportedLandmark { name, details, views }) = &mut self.landmark
                && let Some(view) = views.pop()
            {
                let (name, details) = (name.clone(), details.clone());
                let (_, bytes) = self.entry(MAX_PHOTO_BYTES)?;
                if sha256(&bytes) != view.sha256 {
                    return Ok(Some(Err(self.damaged(format!("a photo of {name:?} has changed")))));
                }
                let lesson = Photo::from_bytes(view.source, bytes).map(|it| Lesson::new(name, PhotoSource::Loaded(it)));
                return Ok(Some(lesson.map(|it| Lesson { region: view.region, camera: view.position, details, ..it })));
            }
            let (entry, bytes) = self.entry(MAX_JSON_BYTES)?;
            if entry == END {
                let complete = self.parse::<End>(&bytes)?.landmarks == self.count;
                return if complete { Ok(None) } else { Err(self.damaged("landmarks are missing")) };
            }
            if entry.ends_with(LANDMARK) {
                let mut landmark: ExportedLandmark = self.parse(&bytes)?;
                landmark.details.check().map_err(|cause| self.damaged(cause))?;
                landmark.views.reverse();
                (self.landmark, self.count) = (Some(landmark), self.count + 1);
            }
        }
    }

    /// The next entry's name and content. Memory is taken as bytes arrive, never on the header's word.
    fn entry(&mut self, limit: u64) -> Result<(String, Vec<u8>)> {
        let block = self.bytes(BLOCK)?;
        let header = tar::Header::from_byte_slice(&block);
        let size = header.entry_size().ok().filter(|&size| size <= limit && header.entry_type().is_file());
        let size = size.ok_or_else(|| self.damaged("an entry is not a file of a likely size"))?;
        let mut bytes = self.bytes(size.next_multiple_of(BLOCK))?;
        bytes.truncate(size as usize);
        Ok((String::from_utf8_lossy(&header.path_bytes()).into_owned(), bytes))
    }

    fn bytes(&mut self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.file).take(count).read_to_end(&mut bytes).map_err(Error::io(self.name.as_ref()))?;
        if (bytes.len() as u64) < count { Err(self.damaged("it is cut short")) } else { Ok(bytes) }
    }

    fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        serde_json::from_slice(bytes).map_err(|cause| self.damaged(cause))
    }

    fn damaged(&self, cause: impl Display) -> Error {
        Error::bad_file(&self.name, format!("the export is damaged ({cause})"))
    }
}

fn append(archive: &mut tar::Builder<impl Write>, name: &str, bytes: &[u8]) -> std::io::Result<()> {
    let mut header = tar::Header::new_ustar();
    header.set_size(bytes.len() as u64);
    header.set_mode(0o644);
    archive.append_data(&mut header, name, bytes)
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data serialises")
}
