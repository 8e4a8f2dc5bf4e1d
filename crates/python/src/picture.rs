//! A picture as Python gave it: a file, its bytes, a video's frame, or an array's pixels.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use daymark::draw::Canvas;
use daymark::{Error, Gray, Image, MAX_PIXELS, Photo, Polygon, Result, Span};
use daymark_vision::Plane;
use numpy::ndarray::ArrayView3;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::errors::{Outcome, exception};
use crate::work::run;

const SMALL_PIXELS: usize = 1920 * 1080;
const SMALL_FILE_BYTES: u64 = 500_000;

#[pyclass(frozen, from_py_object, module = "daymark._native")]
#[derive(Clone)]
pub struct Picture {
    #[pyo3(get)]
    pub name: String,
    content: Arc<Content>,
}

enum Content {
    File(PathBuf),
    /// A video's frame at so many seconds.
    Frame(PathBuf, f64),
    Encoded(Photo),
    Colour(Image),
    Gray(Gray),
}

#[pymethods]
impl Picture {
    /// It is read when its turn comes.
    #[staticmethod]
    fn from_path(path: PathBuf) -> Self {
        Self::new(path.display().to_string(), Content::File(path))
    }

    #[staticmethod]
    fn from_frame(path: PathBuf, time_s: f64) -> Self {
        Self::new(path.display().to_string(), Content::Frame(path, time_s))
    }

    #[staticmethod]
    fn from_bytes(name: String, bytes: &[u8]) -> Outcome<Self> {
        Ok(Self::new(name.clone(), Content::Encoded(Photo::from_bytes(name, bytes.to_vec())?)))
    }

    /// Reads rows × columns × channels where they lie, in one pass. A fourth channel counts only with `has_alpha`.
    #[staticmethod]
    fn from_array(
        py: Python<'_>,
        name: String,
        array: PyReadonlyArray3<'_, u8>,
        is_bgr: bool,
        has_alpha: bool,
    ) -> Outcome<Self> {
        let array = array.as_array();
        let (height, width, channels) = array.dim();
        if width as u64 * height as u64 > MAX_PIXELS {
            let cause = format!("{width}×{height} is over the limit of {} megapixels", MAX_PIXELS / 1_000_000);
            return Err(Error::TooLarge { file: name, cause }.into());
        }
        let opaque = if has_alpha { 0 } else { u8::MAX };
        let content = py.detach(|| match (channels, is_bgr) {
            (1, _) => Content::Gray(gather(array, |[value]| value)),
            (3, false) => Content::Colour(gather(array, |[r, g, b]| [r, g, b, u8::MAX])),
            (3, true) => Content::Colour(gather(array, |[b, g, r]| [r, g, b, u8::MAX])),
            (_, false) => Content::Colour(gather(array, |[r, g, b, a]| [r, g, b, a | opaque])),
            (_, true) => Content::Colour(gather(array, |[b, g, r, a]| [r, g, b, a | opaque])),
        });
        // Decoding is what gives transparent pixels their backdrop.
        let is_transparent =
            matches!(&content, Content::Colour(image) if has_alpha && image.values().iter().any(|it| it[3] < u8::MAX));
        let picture = Self::new(name, content);
        if is_transparent { picture.encoded(py) } else { Ok(picture) }
    }

    /// The same picture in less memory, for keeping many.
    fn encoded(&self, py: Python<'_>) -> Outcome<Self> {
        let picture = self.clone();
        if self.is_encoded() {
            return Ok(picture);
        }
        Ok(Self::new(self.name.clone(), Content::Encoded(run(py, move |_| picture.photo())?)))
    }

    /// The width, and the RGBA pixels with these landmarks, scores and outlines drawn, the first on top.
    fn draw<'py>(&self, py: Python<'py>, marks: Marks) -> Outcome<(usize, Bound<'py, PyArray1<u8>>)> {
        let picture = self.clone();
        let image = run(py, move |_| picture.marked(marks))?;
        Ok((image.width(), image.into_vec().into_flattened().into_pyarray(py)))
    }

    /// The same drawing as a JPEG, no longer than `side`.
    fn preview(&self, py: Python<'_>, marks: Marks, side: usize) -> Outcome<Vec<u8>> {
        let picture = self.clone();
        run(py, move |_| {
            let image = picture.marked(marks)?.map(|[r, g, b, _]| [r, g, b, u8::MAX]);
            Ok(Photo::encode(&picture.name, &image)?.preview(side)?.bytes().to_vec())
        })
    }
}

type Marks = Vec<(String, f32, Vec<[f32; 2]>)>;

impl Picture {
    fn new(name: String, content: Content) -> Self {
        Self { name, content: Arc::new(content) }
    }

    /// It as a file holds it.
    pub fn photo(&self) -> Result<Photo> {
        match &*self.content {
            Content::File(path) => Photo::open(path),
            Content::Encoded(photo) => Ok(photo.clone()),
            _ => Photo::encode(&self.name, &*self.image()?),
        }
    }

    /// Whether it is a file's content, which may say where it was taken.
    pub fn is_encoded(&self) -> bool {
        matches!(*self.content, Content::File(_) | Content::Encoded(_))
    }

    /// Whether it is no larger than a video's frame, so that work on it is over in a moment.
    pub fn is_small(&self) -> bool {
        let (width, height) = match &*self.content {
            Content::File(path) => return path.metadata().is_ok_and(|it| it.is_file() && it.len() <= SMALL_FILE_BYTES),
            Content::Frame(..) => return false,
            Content::Encoded(photo) => photo.size(),
            Content::Colour(image) => (image.width(), image.height()),
            Content::Gray(gray) => (gray.width(), gray.height()),
        };
        width * height <= SMALL_PIXELS
    }

    pub fn image(&self) -> Result<Cow<'_, Image>> {
        Ok(match &*self.content {
            Content::Colour(image) => Cow::Borrowed(image),
            Content::Gray(gray) => Cow::Owned(gray.map(|value| [value, value, value, u8::MAX])),
            Content::Encoded(photo) => Cow::Owned(photo.decode()?),
            Content::File(path) => Cow::Owned(Photo::open(path)?.decode()?),
            Content::Frame(path, time_s) => Cow::Owned(Span { from_s: *time_s, to_s: None }.first_image(path)?),
        })
    }

    pub fn gray(&self) -> Result<Cow<'_, Gray>> {
        Ok(match &*self.content {
            Content::Gray(gray) => Cow::Borrowed(gray),
            Content::Colour(_) | Content::Frame(..) => Cow::Owned(self.image()?.to_gray()),
            Content::Encoded(_) | Content::File(_) => Cow::Owned(self.photo()?.decode_gray()?),
        })
    }

    fn marked(&self, marks: Marks) -> Result<Image> {
        let mut image = self.image()?.into_owned();
        for (landmark, score, outline) in marks.into_iter().rev() {
            Canvas(&mut image).mark(&landmark, score, &Polygon(outline));
        }
        Ok(image)
    }
}

/// The photos that `paths` stand for, each once, and an exception for each folder that cannot be listed.
#[pyfunction]
pub fn photo_paths(py: Python<'_>, paths: Vec<PathBuf>) -> (Vec<Picture>, Vec<PyErr>) {
    let (listed, mut errors) = (py.detach(|| daymark::distinct_photo_paths(&paths)), Vec::new());
    let paths = listed.into_iter().filter_map(|path| path.map_err(|error| errors.push(exception(error))).ok());
    (paths.map(Picture::from_path).collect(), errors)
}

/// A plane of what `convert` makes of each pixel's `N` channels, whatever the array's strides.
fn gather<const N: usize, T: Copy + Default>(array: ArrayView3<u8>, convert: impl Fn([u8; N]) -> T) -> Plane<T> {
    let (height, width, _) = array.dim();
    let mut values = Vec::with_capacity(width * height);
    for row in array.outer_iter() {
        match row.as_slice() {
            Some(packed) => values.extend(packed.as_chunks().0.iter().map(|&pixel| convert(pixel))),
            None => values.extend((0..width).map(|x| convert(std::array::from_fn(|channel| row[[x, channel]])))),
        }
    }
    Plane::from_vec(width, height, values)
}
