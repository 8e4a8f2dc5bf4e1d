//! The one error type. Each message is a single line that names the file or value at fault, and the cause.

use std::fmt::Display;
use std::path::Path;

/// What the library's fallible operations return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read or write a file.
    #[error("{file}: {cause}")]
    Io {
        /// The file's path.
        file: String,
        /// What the system said.
        cause: std::io::Error,
    },

    /// A file's content cannot be used: it is damaged, of another kind, or contradicts itself.
    #[error("{file}: {cause}")]
    BadFile {
        /// The file's path or name, and the line where it has lines.
        file: String,
        /// What is wrong with it.
        cause: String,
    },

    /// An input is past a stated limit, and was refused before any work.
    #[error("{file}: {cause}")]
    TooLarge {
        /// The file's path or name.
        file: String,
        /// Its size, and the limit.
        cause: String,
    },

    /// A name, position, region or other value is not valid.
    #[error("{0}")]
    Invalid(String),

    /// There is no such landmark or view.
    #[error("{0}")]
    NotFound(String),

    /// The name is taken.
    #[error("{0}")]
    Conflict(String),

    /// The landmark of this name has changed since it was read, so the edit would overwrite someone else's.
    #[error("someone else has changed {0:?} in the meantime; read it again, then repeat the edit")]
    Stale(String),

    /// The catalog cannot be opened, read or written. A change that fails this way is not made at all.
    #[error("{catalog}: {cause}")]
    Catalog {
        /// The catalog's path, or its URL without the password.
        catalog: String,
        /// What went wrong.
        cause: String,
    },

    /// Video needs the `ffmpeg` program.
    #[error(
        "{file}: not a JPEG, PNG, WebP, TIFF or HEIC photo, and video needs ffmpeg, which is not on the PATH; \
         install it with `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`"
    )]
    NoFfmpeg {
        /// The file that needed it.
        file: String,
    },
}

impl Error {
    /// Names the file in a system error: `fs::read(path).map_err(Error::io(path))`.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self + '_ {
        move |cause| Self::Io { file: path.display().to_string(), cause }
    }

    /// An [`Error::BadFile`]. Line breaks in `cause`, which other programs' messages have, become spaces.
    pub fn bad_file(file: impl Display, cause: impl Display) -> Self {
        let cause = cause.to_string().lines().map(str::trim).collect::<Vec<_>>().join(" ");
        Self::BadFile { file: file.to_string(), cause }
    }
}
