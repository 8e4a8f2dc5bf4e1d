use std::path::{Path, PathBuf};

use clap::Args;
use daymark::{
    Annotation, Error, Fix, Identification, Identifier, IdentifyMethod, IdentifyOptions, Photo, Position, Result, Row,
    Status, Table,
};
use serde::Serialize;

use super::Context;
use super::find::parse_score;
use crate::output::{Output, cell, counted, widest};

/// Tell which of the catalog's landmarks each photo shows, or that it is unknown
#[derive(Args)]
pub struct Identify {
    /// Photos, or folders of them
    #[arg(value_name = "PHOTO", required_unless_present = "from")]
    photos: Vec<PathBuf>,

    /// Read the photos from a table with the column image, and optionally lat, lon and accuracy_m
    #[arg(long, value_name = "CSV", conflicts_with = "photos")]
    from: Option<PathBuf>,

    /// Where the photos were taken [default: as each one's EXIF data says]
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    at: Option<Position>,

    /// How far off a position may be, in metres [default: as the EXIF data says, or 50]
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    accuracy: Option<f64>,

    /// Ignore every position, and search the whole catalog
    #[arg(long, conflicts_with_all = ["at", "accuracy"])]
    anywhere: bool,

    /// default; or, from the i-SIFT paper, isift, its baseline sift, or its control random
    #[arg(long, value_name = "NAME", default_value_t)]
    method: IdentifyMethod,

    /// The least score at which the default method names a landmark, from 0 to 1. Lower names more, and is wrong more often
    #[arg(long, value_name = "SCORE", value_parser = parse_score, default_value_t = IdentifyOptions::default().min_score)]
    min_score: f32,

    /// How many candidates to give in JSON
    #[arg(long, value_name = "N", default_value_t = IdentifyOptions::default().candidates)]
    candidates: usize,
}

/// A photo, and what its row of the table says about it.
#[derive(Default)]
struct Asked {
    /// Its path as it was given.
    source: String,
    path: PathBuf,
    position: Option<Position>,
    accuracy_m: Option<f64>,
}

#[derive(Serialize)]
struct Line {
    source: String,
    #[serde(flatten)]
    identification: Identification,
}

impl Identify {
    pub fn run(self, context: &mut Context) -> Result<()> {
        Fix::new(Position::new(0.0, 0.0)?, self.accuracy)?;
        let catalog = context.open_catalog()?;
        let output = &mut context.output;
        let asked = self.asked(output)?;
        output.start_waiting("Bringing the index up to date");
        let identifier = Identifier::new(catalog.clone())?;
        if identifier.update()? == 0 {
            let cause = "it has no landmarks; add some with `daymark learn`".into();
            return Err(Error::Catalog { catalog: catalog.name().into(), cause });
        }
        let sources = widest(asked.iter().map(|asked| &asked.source));
        output.columns(&[
            ("source", sources),
            ("status", 10),
            ("landmark", 20),
            ("score", 0),
            ("search", 10),
            ("note", 0),
        ]);
        output.start_progress(Some(asked.len() as u64), "photos");

        let (mut photos, mut identified) = (0, 0);
        daymark::for_each_ordered(
            asked,
            |asked| self.identify(&identifier, asked),
            |line| {
                output.advance();
                let Some(line) = output.or_report(line) else { return Ok(()) };
                photos += 1;
                identified += usize::from(line.identification.status == Status::Identified);
                output.result(&line, [row(&line)])
            },
        )?;
        if photos > 1 {
            output.summarise(format_args!("Identified {identified} of {}.", counted(photos, "photo")));
        }
        Ok(())
    }

    fn asked(&self, output: &mut Output) -> Result<Vec<Asked>> {
        let named = |path: PathBuf| Asked { source: path.display().to_string(), path, ..Asked::default() };
        let asked = match &self.from {
            Some(table) => read_table(table, output)?,
            None => daymark::photo_paths(&self.photos).into_iter().map(|path| path.map(named)).collect(),
        };
        Ok(asked.into_iter().filter_map(|asked| output.or_report(asked)).collect())
    }

    fn identify(&self, identifier: &Identifier, asked: Asked) -> Result<Line> {
        let photo = Photo::open(&asked.path)?;
        let given = asked.position.or(self.at).map(|position| Fix { position, accuracy_m: None });
        let fix = given.or(photo.fix()).filter(|_| !self.anywhere);
        let fix = fix.map(|fix| Fix { accuracy_m: asked.accuracy_m.or(self.accuracy).or(fix.accuracy_m), ..fix });
        let options = IdentifyOptions { method: self.method, min_score: self.min_score, candidates: self.candidates };
        Ok(Line { source: asked.source, identification: identifier.identify(&photo.decode_gray()?, fix, &options)? })
    }
}

fn read_table(path: &Path, output: &Output) -> Result<Vec<Result<Asked>>> {
    let table = Table::read(path, &["image"], &["lat", "lon", "accuracy_m"])?;
    table.warning().inspect(|warning| output.warn(warning));
    let asked = |row: Row| {
        let (source, path, fix) = (row.required("image")?.into(), row.path("image")?, row.fix()?);
        Ok(Asked {
            source,
            path,
            position: fix.map(|fix| fix.position),
            accuracy_m: fix.and_then(|fix| fix.accuracy_m),
        })
    };
    Ok(table.rows().map(asked).collect())
}

fn row(Line { source, identification: found }: &Line) -> Vec<String> {
    let titles = found.annotation.as_ref().map(|annotation| &annotation.title);
    let title = titles.and_then(|titles| titles.get(Annotation::ANY_LANGUAGE).or(titles.values().next()));
    let advice: Vec<String> = found.advice.iter().map(ToString::to_string).collect();
    let (status, score, search) = (found.status.to_string(), format!("{:.2}", found.score), found.search.to_string());
    vec![source.clone(), status, cell(found.landmark.as_ref()), score, search, cell(title) + &advice.join("; ")]
}
