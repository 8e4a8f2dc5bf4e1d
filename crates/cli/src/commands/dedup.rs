use std::path::PathBuf;

use clap::Args;
use daymark::{Copies, Photo, Result, Signature};

use super::Context;
use super::method::parse_page_path;
use crate::output::{cell, counted, widest};

/// Group the resized, cropped, re-encoded, captioned and mirrored copies of each picture. No file is changed
#[derive(Args)]
pub struct Dedup {
    /// Photos, or folders of them
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,

    /// Also write a contact sheet
    #[arg(long, value_name = "FILE.html", value_parser = parse_page_path)]
    html: Option<PathBuf>,
}

impl Dedup {
    pub fn run(self, context: &mut Context) -> Result<()> {
        let (paths, output, mut signatures) =
            (daymark::distinct_photo_paths(&self.images), &mut context.output, Vec::new());
        Signature::check_count(paths.len())?;
        output.start_progress(Some(paths.len() as u64), "photos");
        daymark::for_each_ordered(
            paths,
            |path| Signature::new(&Photo::open(path?)?),
            |signature| {
                output.advance();
                signatures.extend(output.or_report(signature));
                Ok(())
            },
        )?;
        output.start_waiting("Comparing");
        let groups = daymark::dedup(&signatures);
        if let Some(path) = &self.html {
            daymark::copies_page(&groups).save(path)?;
        }
        let sources = widest(groups.iter().flat_map(|group| &group.copies).map(|copy| &copy.source));
        output.columns(&[("group", 0), ("source", sources), ("size", 9), ("note", 0)]);
        groups.iter().zip(1..).try_for_each(|(group, number)| output.result(group, rows(group, number)))?;
        let (groups, photos) = (counted(groups.len(), "group"), counted(signatures.len(), "photo"));
        output.summarise(format_args!("{groups} of copies among {photos}."));
        Ok(())
    }
}

fn rows(group: &Copies, number: usize) -> impl Iterator<Item = Vec<String>> {
    group.copies.iter().map(move |copy| {
        let note = if copy.source == group.best { "best".into() } else { cell(copy.difference()) };
        vec![number.to_string(), copy.source.clone(), format!("{}×{}", copy.width, copy.height), note]
    })
}
