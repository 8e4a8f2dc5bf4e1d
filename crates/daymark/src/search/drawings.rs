//! Copies of the sources with their landmarks outlined.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use daymark_vision::Image;

use crate::draw::Canvas;
use crate::{Detection, Error, Photo, Result, Source};

/// A folder for drawings, in which each source gets a name of its own.
pub(super) struct Drawings<'a> {
    folder: &'a Path,
    /// How often each stem has been used, in lower case because some disks ignore case.
    uses: HashMap<String, usize>,
}

impl<'a> Drawings<'a> {
    pub fn new(folder: &'a Path) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        Ok(Self { folder, uses: HashMap::new() })
    }

    /// `street.heic` gives `street.found.jpg`, and a second `street.found-2.jpg`, so that no original is overwritten.
    pub fn path_for(&mut self, source: &Source) -> PathBuf {
        let stem = source.path().file_stem().unwrap_or_default().to_string_lossy();
        let uses = self.uses.entry(stem.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
        let count = if *uses > 1 { format!("-{uses}") } else { String::new() };
        let extension = if matches!(source, Source::Video(_)) { "mp4" } else { "jpg" };
        self.folder.join(format!("{stem}.found{count}.{extension}"))
    }
}

/// Outlines each detection, the best on top.
pub(super) fn mark_all(image: &mut Image, detections: &[Detection]) {
    for Detection { landmark, score, outline, .. } in detections.iter().rev() {
        Canvas(image).mark(landmark, *score, outline);
    }
}

pub(super) fn save_picture(mut image: Image, path: &Path) -> Result<()> {
    image.values_mut().iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    std::fs::write(path, Photo::encode(path.display().to_string(), &image)?.bytes()).map_err(Error::io(path))
}
