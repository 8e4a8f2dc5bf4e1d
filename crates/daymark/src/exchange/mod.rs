//! Moving landmarks out of a catalog and into another: all of them as an archive, or their places as GeoJSON.

mod archive;
mod geojson;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

pub use archive::{export, read_export};
pub(crate) use archive::{is_export, read_packed_route, write_export};
pub use geojson::export_geojson;

use crate::{Error, Result};

/// Writes a file under a temporary name, so that `path` never holds half of it.
pub(crate) fn write_whole<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path)).map_err(Error::io(path))?;
    let mut buffered = BufWriter::with_capacity(1 << 20, file.as_file());
    let written = write(&mut buffered)?;
    buffered.flush().and_then(|()| file.as_file().sync_all()).map_err(Error::io(path))?;
    drop(buffered);
    file.persist(path).map_err(|failure| Error::io(path)(failure.error))?;
    Ok(written)
}
