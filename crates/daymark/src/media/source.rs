//! What the user's paths stand for: photos, videos, and folders of them.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::decode::Format;
use super::photo::open_with_signature;
use super::{Feed, Input};
use crate::{Error, Result};

/// In a folder, a file that is named like a photo and is none gets an error, where other files are passed over.
const PHOTO_EXTENSIONS: [&str; 9] = ["jpg", "jpeg", "png", "webp", "tif", "tiff", "heic", "heif", "avif"];

/// Only ffmpeg can tell a video by its content, and asking it about every file in a folder would be slow.
const VIDEO_EXTENSIONS: [&str; 19] = [
    "mp4", "mov", "m4v", "mkv", "webm", "avi", "mpg", "mpeg", "ts", "mts", "m2ts", "3gp", "wmv", "flv", "ogv", "mxf",
    "vob", "y4m", "gif",
];

/// Something to look at. It displays as the name that results carry.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A file for [`Photo::open`](super::Photo::open), which says what is wrong with it if it cannot be read.
    Photo(PathBuf),
    /// A file for [`Video::open`](super::Video::open).
    Video(PathBuf),
    /// Video that is not a file.
    Feed(Feed),
}

impl Source {
    /// A file's path, as it was given.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Photo(path) | Self::Video(path) => Some(path),
            Self::Feed(_) => None,
        }
    }

    /// Whether it has frames.
    pub fn is_video(&self) -> bool {
        !matches!(self, Self::Photo(_))
    }

    /// What ffmpeg is to read.
    pub fn input(&self) -> Input {
        match self {
            Self::Photo(path) | Self::Video(path) => Input::File(path.clone()),
            Self::Feed(feed) => Input::Feed(feed.clone()),
        }
    }

    /// A file that the user named: a video, unless its content says otherwise. Looking into a pipe would use it up.
    fn named(path: PathBuf) -> Self {
        let is_pipe = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let is_video = is_pipe || open_with_signature(&path).is_ok_and(|(_, signature)| !Format::claims(&signature));
        if is_video { Self::Video(path) } else { Self::Photo(path) }
    }

    /// A file that was met in a folder, unless it is neither photo nor video.
    fn met(path: PathBuf) -> Option<Self> {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default().to_lowercase();
        if VIDEO_EXTENSIONS.contains(&extension.as_str()) {
            return Some(Self::named(path));
        }
        let is_photo = PHOTO_EXTENSIONS.contains(&extension.as_str())
            || open_with_signature(&path).is_ok_and(|(_, signature)| Format::of(&signature).is_ok());
        is_photo.then_some(Self::Photo(path))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.input().fmt(f)
    }
}

/// Each file or [`Feed`] among `paths`, and the photos and videos at any depth in each folder, by name and without hidden ones.
pub fn sources(paths: &[impl AsRef<Path>]) -> Vec<Result<Source>> {
    let expand = |path: &Path| match path.is_dir() {
        true => or_nothing_in(path, "photos or videos", in_folder(path).collect()),
        false => vec![Ok(Feed::named(path).map_or_else(|| Source::named(path.into()), Source::Feed))],
    };
    paths.iter().flat_map(|path| expand(path.as_ref())).collect()
}

/// As [`sources`], for work on photos alone: videos in folders are passed over.
pub fn photo_paths(paths: &[impl AsRef<Path>]) -> Vec<Result<PathBuf>> {
    let photo = |source| match source {
        Ok(Source::Photo(path)) => Some(Ok(path)),
        Ok(_) => None,
        Err(error) => Some(Err(error)),
    };
    let expand = |path: &Path| match path.is_dir() {
        true => or_nothing_in(path, "photos", in_folder(path).filter_map(photo).collect()),
        false => vec![Ok(path.into())],
    };
    paths.iter().flat_map(|path| expand(path.as_ref())).collect()
}

/// As [`photo_paths`], with each file only once, however many paths or symbolic links lead to it.
///
/// Whoever deletes all but the best of a file's copies must not be told that it is a copy of itself.
pub fn distinct_photo_paths(paths: &[impl AsRef<Path>]) -> Vec<Result<PathBuf>> {
    let (mut photos, mut seen) = (photo_paths(paths), HashSet::new());
    photos.retain(|path| path.as_ref().ok().and_then(|path| path.canonicalize().ok()).is_none_or(|it| seen.insert(it)));
    photos
}

fn in_folder(folder: &Path) -> impl Iterator<Item = Result<Source>> {
    let shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(shown);
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() => Source::met(entry.into_path()).map(Ok),
        Ok(_) => None,
        // Without a system error it is a link back into the folder, whose files are listed already.
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            error.into_io_error().map(Error::io(&path)).map(Err)
        }
    })
}

fn or_nothing_in<T>(folder: &Path, wanted: &str, found: Vec<Result<T>>) -> Vec<Result<T>> {
    if found.is_empty() {
        vec![Err(Error::bad_file(folder.display(), format!("the folder holds no {wanted}")))]
    } else {
        found
    }
}
