use std::path::{Path, PathBuf};

use clap::Args;
use daymark::{
    Annotation, Catalog, Details, Error, Identifier, Landmark, Learned, Lesson, Lessons, LookAlike, PhotoSource,
    Position, Region, Result, Weights, photo_paths,
};

use super::Context;
use crate::output::{Output, counted, widest};

/// Learn a landmark from a photo, or many from a table or a folder
#[derive(Args)]
pub struct Learn {
    /// The landmark's name. Further photos under the same name add views
    #[arg(required_unless_present_any = ["from", "neural", "no_neural"])]
    name: Option<String>,

    /// Photos of it, or folders of them. With none, only its position and annotation change
    #[arg(value_name = "PHOTO")]
    photos: Vec<PathBuf>,

    /// A CSV table with a row for each photo, or a folder with a folder for each landmark
    #[arg(long, value_name = "TABLE|FOLDER", conflicts_with_all = ["name", "RegionArguments", "DetailArguments"])]
    from: Option<PathBuf>,

    /// Add neural features to the catalog, for photos taken by night. Downloads 88 MB of weights once
    #[arg(long)]
    neural: bool,

    /// Take the weights (model.safetensors of facebook/dinov2-small) from this folder, and download nothing
    #[arg(long, value_name = "FOLDER", requires = "neural")]
    weights: Option<PathBuf>,

    /// Turn the catalog's neural features off, so that it needs no weights
    #[arg(long, conflicts_with = "neural")]
    no_neural: bool,

    #[command(flatten)]
    region: RegionArguments,

    #[command(flatten)]
    details: DetailArguments,
}

/// The part of a photo that shows a landmark.
#[derive(Args)]
#[group(multiple = false)]
pub struct RegionArguments {
    /// The box around the landmark, in pixels of the upright photo [default: all that is not transparent]
    #[arg(long = "box", value_name = "X,Y,W,H", value_parser = Region::parse_box, allow_hyphen_values = true)]
    rect: Option<Region>,

    /// The landmark's outline, as its corners
    #[arg(long, value_name = "'X,Y X,Y X,Y...'", value_parser = Region::parse_polygon, allow_hyphen_values = true)]
    polygon: Option<Region>,
}

#[derive(Args)]
#[command(next_help_heading = "Position and annotation")]
struct DetailArguments {
    /// Where the landmark is [default: where its photo was taken, by EXIF]
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    at: Option<Position>,

    /// From how far it can be seen
    #[arg(long, value_name = "METRES")]
    radius: Option<f64>,

    /// A heading to show for it
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,

    /// A few sentences about it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The language of --title and --description, such as de or pt-br
    #[arg(long, value_name = "TAG")]
    language: Option<String>,

    /// Where to read more
    #[arg(long, value_name = "URL")]
    link: Option<String>,

    /// Anything else, for your own programs
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<serde_json::Value>(text))]
    data: Option<serde_json::Value>,
}

impl Learn {
    pub fn run(self, context: &mut Context) -> Result<()> {
        if self.neural {
            enable_neural(context, self.weights.as_deref())?;
        } else if self.no_neural {
            context.open_catalog()?.set_neural(None)?;
        }
        if self.name.is_none() && self.from.is_none() {
            return Ok(());
        }
        let (name, region, details) = (self.name.unwrap_or_default(), self.region.region(), self.details.details()?);
        let lessons = match self.from {
            Some(path) => Lessons::read(&path)?,
            None if self.photos.is_empty() && region == Region::Whole && details != Details::default() => {
                return annotate(context, &name, details);
            }
            None => Lessons { lessons: lessons_on(&name, &self.photos, &region, &details)?, warning: None },
        };
        let (Lessons { lessons, warning }, output) = (lessons, &mut context.output);
        warning.iter().for_each(|warning| output.warn(warning));
        output.start_progress(Some(lessons.len() as u64), "photos");
        let name_width = widest(lessons.iter().flatten().map(|lesson| &lesson.landmark));
        learn_and_report(&Catalog::open_or_create(&context.catalog)?, lessons, name_width, output)
    }
}

impl RegionArguments {
    pub fn region(&self) -> Region {
        self.rect.as_ref().or(self.polygon.as_ref()).cloned().unwrap_or_default()
    }
}

impl DetailArguments {
    fn details(self) -> Result<Details> {
        let language =
            self.language.map_or(Annotation::ANY_LANGUAGE.into(), |tag| tag.to_lowercase().replace('_', "-"));
        let translated = |text: Option<String>| text.map(|text| (language.clone(), text)).into_iter().collect();
        let (title, description) = (translated(self.title), translated(self.description));
        let annotation = Annotation { title, description, link: self.link, data: self.data };
        let details = Details { position: self.at, radius_m: self.radius, annotation };
        details.check().map(|()| details)
    }
}

fn lessons_on(name: &str, photos: &[PathBuf], region: &Region, details: &Details) -> Result<Vec<Result<Lesson>>> {
    Landmark::check_name(name)?;
    let photos = photo_paths(photos);
    if photos.is_empty() {
        return Err(Error::Invalid(format!("give a photo to learn {name:?} from: daymark learn NAME PHOTO")));
    }
    if photos.len() > 1 && *region != Region::Whole {
        return Err(Error::Invalid(format!("the {region} can only be for one photo; learn the others one by one")));
    }
    let lesson = |path| Lesson {
        region: region.clone(),
        details: details.clone(),
        ..Lesson::new(name, PhotoSource::File(path))
    };
    Ok(photos.into_iter().map(|path| path.map(lesson)).collect())
}

/// Turns neural features on, and gives them to the views that the catalog has.
fn enable_neural(context: &mut Context, folder: Option<&Path>) -> Result<()> {
    const MEGABYTE: u64 = 1_000_000;

    let (catalog, output) = (Catalog::open_or_create(&context.catalog)?, &mut context.output);
    let mut started = false;
    daymark::enable_neural(&catalog, folder, |bytes| {
        if !std::mem::replace(&mut started, true) {
            output.note("Downloading facebook/dinov2-small from Hugging Face.");
            output.start_progress(Some(Weights::BYTES / MEGABYTE), "MB");
        }
        output.advance_to((bytes / MEGABYTE) as f64);
    })?;
    output.start_waiting("Learning neural features");
    let views = Identifier::new(catalog.clone())?.update()?;
    if views > 0 {
        output.note(format_args!("{} has neural features for {}.", catalog.name(), counted(views, "view")));
    }
    Ok(())
}

fn annotate(context: &mut Context, name: &str, details: Details) -> Result<()> {
    let catalog = context.open_catalog()?;
    let mut landmark = catalog.landmark(name)?;
    landmark.details.merge(details);
    super::show::print(&mut context.output, &catalog.edit(name, Some(landmark.version), name, landmark.details)?)
}

/// Learns, and prints a line for each view once it is safely stored.
pub fn learn_and_report(
    catalog: &Catalog,
    lessons: impl IntoIterator<Item = Result<Lesson>>,
    name_width: usize,
    output: &mut Output,
) -> Result<()> {
    output.columns(&[("landmark", name_width), ("view", 0), ("rating", 0), ("photo", 0)]);
    let (mut new, mut known, mut printed) = (0, 0, Ok(()));
    let mut new_landmarks = Vec::new();
    daymark::learn(catalog, lessons, |outcome| {
        output.advance();
        let Some(learned) = output.or_report(outcome) else { return };
        *if learned.new { &mut new } else { &mut known } += 1;
        if let Some(rating) = learned.rating.as_ref().filter(|rating| !rating.flaws.is_empty()) {
            output.warn(format_args!("{}: this view is {rating}", learned.source));
        }
        new_landmarks.extend((learned.new && learned.view == 1).then(|| learned.landmark.clone()));
        // Learning goes on when nobody reads about it.
        if printed.is_ok() {
            printed = output.result(&learned, [row(&learned)]);
        }
    })?;
    if new + known > 1 {
        let again = if known > 0 { format!("; it had {known} more already") } else { String::new() };
        output.summarise(format_args!("Learned {} into {}{again}.", counted(new, "view"), catalog.name()));
    }
    index_and_warn(catalog, &new_landmarks, output).and(printed)
}

/// Brings `identify`'s index up to date, and warns of new landmarks that it could take for others.
fn index_and_warn(catalog: &Catalog, new_landmarks: &[String], output: &mut Output) -> Result<()> {
    const MAX_WARNINGS: usize = 10;

    output.start_waiting("Indexing");
    let names: Vec<&str> = new_landmarks.iter().map(String::as_str).collect();
    let pairs = Identifier::new(catalog.clone())?.look_alikes(&names)?;
    for LookAlike { landmark, resembles } in pairs.iter().take(MAX_WARNINGS) {
        output.warn(format_args!(
            "{landmark:?} looks like {resembles:?}; if they are one, learn both photos under one name"
        ));
    }
    if pairs.len() > MAX_WARNINGS {
        output.warn(format_args!("{} more pairs of landmarks look alike", pairs.len() - MAX_WARNINGS));
    }
    Ok(())
}

fn row(learned: &Learned) -> Vec<String> {
    let rating = learned.rating.as_ref().filter(|_| learned.new).map_or("known", |rating| rating.grade.name());
    vec![learned.landmark.clone(), learned.view.to_string(), rating.into(), learned.source.clone()]
}
