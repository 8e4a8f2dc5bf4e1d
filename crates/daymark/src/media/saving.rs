//! Naming and writing the files that are made from sources.

use std::collections::HashSet;
use std::path::Path;

use daymark_vision::Image;

use super::{Photo, Source};
use crate::{Error, Result};

/// Keeps a name that is made of a landmark's within every file system's limit.
const LONGEST_STEM: usize = 24;

/// Gives each source a stem of its own: `street`, then `street-2` for another of that name.
#[derive(Default)]
pub(crate) struct Names {
    /// In lower case, because some disks ignore case.
    taken: HashSet<String>,
}

impl Names {
    pub fn next(&mut self, source: &Source) -> String {
        let stem = source.path().and_then(Path::file_stem).map_or("stream".into(), |stem| stem.to_string_lossy());
        let numbered = |n: usize| if n == 1 { stem.to_string() } else { format!("{stem}-{n}") };
        (1..).map(numbered).find(|name| self.taken.insert(name.to_lowercase())).expect("numbers do not run out")
    }
}

/// `text` with nothing in it that a path would give a meaning to.
pub(crate) fn file_stem_for(text: &str) -> String {
    text.chars().take(LONGEST_STEM).map(|letter| if letter.is_alphanumeric() { letter } else { '-' }).collect()
}

/// Writes `image` as a JPEG.
pub(crate) fn save_picture(mut image: Image, path: &Path) -> Result<()> {
    image.values_mut().iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    std::fs::write(path, Photo::encode(path.display().to_string(), &image)?.bytes()).map_err(Error::io(path))
}
