use std::path::PathBuf;

use clap::Args;
use daymark::{Catalog, Lesson, Result};

use super::Context;
use super::learn::learn_and_report;

/// Add the landmarks in an exported file to the catalog
#[derive(Args)]
pub struct Import {
    /// A file that `export` wrote
    file: PathBuf,

    /// Where a landmark of the same name has another position or annotation, take the file's
    #[arg(long)]
    overwrite: bool,
}

impl Import {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let lessons = daymark::read_export(&self.file)?;
        let lessons = lessons.map(|lesson| Ok(Lesson { keep_details: !self.overwrite, ..lesson? }));
        context.output.start_progress(None, "photos");
        learn_and_report(&Catalog::open_or_create(&context.catalog)?, lessons, 24, &mut context.output)
    }
}
