//! The library's errors as Python's exceptions.

use daymark::Error;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// An exception on its way out, which `?` makes of either side's error.
pub struct Raised(PyErr);

pub type Outcome<T> = Result<T, Raised>;

impl From<Error> for Raised {
    fn from(error: Error) -> Self {
        Self(exception(error))
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

/// The exception for `error`. What the system refuses is an `OSError`, such as `FileNotFoundError`.
pub fn exception(error: Error) -> PyErr {
    let class = match &error {
        Error::Io { file, cause } => {
            return match cause.raw_os_error().filter(|_| cfg!(unix)) {
                Some(number) => PyOSError::new_err((number, cause.kind().to_string(), file.clone())),
                None => std::io::Error::new(cause.kind(), error.to_string()).into(),
            };
        }
        Error::BadFile { .. } => "BadFileError",
        Error::TooLarge { .. } => "TooLargeError",
        Error::Invalid(_) => "InvalidError",
        Error::NotFound(_) => "NotFoundError",
        Error::Conflict(_) | Error::Stale(_) => "ConflictError",
        Error::Catalog { .. } => "CatalogError",
        Error::NoFfmpeg { .. } => "NoFfmpegError",
        _ => "DaymarkError",
    };
    Python::attach(|py| {
        let made = py.import("daymark._errors").and_then(|module| module.call_method1(class, (error.to_string(),)));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// What a batch gives: its results, and an exception for each item that failed.
pub type Batch = (String, Vec<PyErr>);

pub fn batch(results: &impl serde::Serialize, errors: Vec<Error>) -> Batch {
    (crate::to_json(results), errors.into_iter().map(exception).collect())
}
