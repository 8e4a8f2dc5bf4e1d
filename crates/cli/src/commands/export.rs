use std::path::PathBuf;

use clap::Args;
use daymark::{Error, Result};
use serde_json::json;

use super::Context;
use super::list::Selection;
use crate::output::counted;

/// Write landmarks and their photos to one file, or their places to a map
#[derive(Args)]
pub struct Export {
    /// The file to write: GeoJSON if its name ends in .geojson or .json, and otherwise one for `import`
    file: PathBuf,

    #[command(flatten)]
    selection: Selection,

    /// Replace the file if it exists
    #[arg(long)]
    overwrite: bool,
}

impl Export {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (catalog, file) = (context.open_catalog()?, &self.file);
        if let Ok(existing) = file.canonicalize() {
            if context.catalog.canonicalize().is_ok_and(|catalog| catalog == existing) {
                return Err(Error::bad_file(file.display(), "this is the catalog itself; export to another file"));
            } else if !existing.is_file() {
                return Err(Error::bad_file(file.display(), "not an ordinary file"));
            } else if !self.overwrite {
                return Err(Error::bad_file(file.display(), "the file exists; --overwrite replaces it"));
            }
        }
        let output = &mut context.output;
        output.start_progress(None, "landmarks");
        let landmarks = self.selection.landmarks(&catalog, false)?.inspect(|_| output.advance());
        let is_map =
            file.extension().is_some_and(|it| it.eq_ignore_ascii_case("geojson") || it.eq_ignore_ascii_case("json"));
        let count =
            if is_map { daymark::export_geojson(landmarks, file) } else { daymark::export(&catalog, landmarks, file) }?;
        let said = format!("Wrote {} to {}.", counted(count, "landmark"), file.display());
        output.result(&json!({"file": file.display().to_string(), "landmarks": count}), [vec![said]])
    }
}
