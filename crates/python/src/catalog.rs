//! A catalog: learning into it, reading and changing it, and identifying by it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use daymark::{
    Details, Error, Fix, Identifier, IdentifyOptions, Lesson, Lessons, Listing, LookAlike, PhotoSource, Position,
    Result, Stop, Target,
};
use pyo3::prelude::*;

use crate::errors::{Batch, Outcome, batch};
use crate::finder::Finder;
use crate::picture::Picture;
use crate::work::{Owner, run, run_here_if};
use crate::{from_json, to_json};

/// The database driver's threads serve every catalog of a process.
static DRIVER: Owner = Owner::new();

#[pyclass(frozen, module = "daymark._native")]
pub struct Catalog {
    catalog: daymark::Catalog,
    identifier: OnceLock<Arc<Identifier>>,
}

#[pymethods]
impl Catalog {
    #[new]
    fn open(py: Python<'_>, location: PathBuf, create: bool) -> Outcome<Self> {
        check_process()?;
        let open = if create { daymark::Catalog::open_or_create } else { daymark::Catalog::open };
        Ok(Self { catalog: run(py, move |_| open(location))?, identifier: OnceLock::new() })
    }

    #[getter]
    fn name(&self) -> &str {
        self.catalog.name()
    }

    fn learn(&self, py: Python<'_>, name: String, picture: Picture, region: &str, details: &str) -> Outcome<Batch> {
        let (region, details) = (from_json(region)?, from_json(details)?);
        self.learn_all(py, move || {
            Ok([Ok(Lesson { region, details, ..Lesson::new(name, PhotoSource::Loaded(picture.photo()?)) })])
        })
    }

    /// Learns a table or a folder, and also gives any warning about it.
    fn learn_from(&self, py: Python<'_>, path: PathBuf) -> Outcome<(Batch, Option<String>)> {
        let Lessons { lessons, warning } = run(py, move |_| Lessons::read(&path))?;
        Ok((self.learn_all(py, || Ok(lessons))?, warning))
    }

    fn import_file(&self, py: Python<'_>, path: PathBuf, overwrite: bool) -> Outcome<Batch> {
        self.learn_all(py, move || {
            Ok(daymark::read_export(&path)?.map(move |lesson| Ok(Lesson { keep_details: !overwrite, ..lesson? })))
        })
    }

    fn export(&self, py: Python<'_>, path: PathBuf) -> Outcome<usize> {
        self.with(py, move |catalog, stop| {
            let unless_stopped = |it| if stop.is_requested() { Err(Error::Invalid("interrupted".into())) } else { it };
            daymark::export(catalog, catalog.landmarks(Listing::default()).map(unless_stopped), &path)
        })
    }

    /// Turns neural features on, and gives the number of views, which all have them then.
    fn learn_neural(&self, py: Python<'_>, weights: Option<PathBuf>) -> Outcome<usize> {
        self.with(py, move |catalog, _| daymark::enable_neural(catalog, weights.as_deref(), drop))?;
        let identifier = self.identifier(py)?;
        run(py, move |_| identifier.update())
    }

    /// Updates the index, and pairs those of these landmarks that look like another with that one.
    fn look_alikes(&self, py: Python<'_>, names: Vec<String>) -> Outcome<Vec<(String, String)>> {
        let identifier = self.identifier(py)?;
        let pairs = run(py, move |_| {
            identifier.update()?;
            identifier.look_alikes(&names.iter().map(String::as_str).collect::<Vec<_>>())
        })?;
        Ok(pairs.into_iter().map(|LookAlike { landmark, resembles }| (landmark, resembles)).collect())
    }

    fn count(&self, py: Python<'_>) -> Outcome<usize> {
        self.with(py, |catalog, _| catalog.count())
    }

    fn landmark(&self, py: Python<'_>, name: String) -> Outcome<String> {
        self.with(py, move |catalog, _| Ok(to_json(&catalog.landmark(&name)?)))
    }

    fn landmarks(&self, py: Python<'_>, search: String, removed: bool) -> Outcome<String> {
        self.with(py, move |catalog, stop| {
            let listed = catalog.landmarks(Listing { search, removed, ..Listing::default() });
            Ok(to_json(&listed.take_while(|_| !stop.is_requested()).collect::<Result<Vec<_>>>()?))
        })
    }

    fn near(&self, py: Python<'_>, at: (f64, f64), radius_m: f64, limit: u32) -> Outcome<String> {
        let position = Position::new(at.0, at.1)?;
        self.with(py, move |catalog, _| Ok(to_json(&catalog.near(position, radius_m, limit as usize)?)))
    }

    fn photo(&self, py: Python<'_>, name: String, view: u32) -> Outcome<Vec<u8>> {
        self.with(py, move |catalog, _| Ok(catalog.photo(catalog.landmark(&name)?.view(view)?.id)?.bytes().to_vec()))
    }

    /// Renames a landmark, and merges `details` into its own.
    fn edit(&self, py: Python<'_>, name: String, new_name: String, details: &str) -> Outcome<String> {
        let details: Details = from_json(details)?;
        self.with(py, move |catalog, _| {
            let mut landmark = catalog.landmark(&name)?;
            landmark.details.merge(details);
            Ok(to_json(&catalog.edit(&name, Some(landmark.version), &new_name, landmark.details)?))
        })
    }

    fn remove(&self, py: Python<'_>, name: String) -> Outcome<()> {
        self.with(py, move |catalog, _| catalog.remove(&name, None).map(drop))
    }

    fn restore(&self, py: Python<'_>, name: String) -> Outcome<()> {
        self.with(py, move |catalog, _| catalog.restore(&name).map(drop))
    }

    fn purge(&self, py: Python<'_>, name: String) -> Outcome<()> {
        self.with(py, move |catalog, _| catalog.purge(&name))
    }

    fn finder(&self, py: Python<'_>, names: Vec<String>, min_score: f32) -> Outcome<Finder> {
        self.with(py, move |catalog, _| Ok(Finder::new(Target::from_catalog(catalog, &names)?, min_score)))
    }

    fn identify(
        &self,
        py: Python<'_>,
        picture: Picture,
        at: Option<(f64, f64, Option<f64>)>,
        min_score: f32,
        candidates: usize,
    ) -> Outcome<String> {
        let fix = at.map(|(lat, lon, accuracy_m)| Fix::new(Position::new(lat, lon)?, accuracy_m)).transpose()?;
        let options = IdentifyOptions { min_score, candidates, ..IdentifyOptions::default() };
        let identifier = self.identifier(py)?;
        run_here_if(py, picture.is_small(), move || {
            Ok(to_json(&if picture.is_encoded() {
                identifier.identify_photo(&picture.photo()?, fix, &options)?
            } else {
                identifier.identify(&*picture.gray()?, fix, &options)?
            }))
        })
    }
}

impl Catalog {
    /// Any use of the catalog may wait for another writer or for the network.
    fn with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&daymark::Catalog, &Stop) -> Result<T> + Send + 'static,
    ) -> Outcome<T> {
        check_process()?;
        let catalog = self.catalog.clone();
        run(py, move |stop| work(&catalog, stop))
    }

    fn learn_all<L: IntoIterator<Item = Result<Lesson>>>(
        &self,
        py: Python<'_>,
        lessons: impl FnOnce() -> Result<L> + Send + 'static,
    ) -> Outcome<Batch> {
        let (learned, errors) = self.with(py, |catalog, stop| {
            let (mut learned, mut errors) = (Vec::new(), Vec::new());
            daymark::learn(catalog, lessons()?.into_iter().take_while(|_| !stop.is_requested()), |it| match it {
                Ok(view) => learned.push(view),
                Err(error) => errors.push(error),
            })?;
            Ok((learned, errors))
        })?;
        Ok(batch(&learned, errors))
    }

    fn identifier(&self, py: Python<'_>) -> Outcome<Arc<Identifier>> {
        check_process()?;
        if let Some(identifier) = self.identifier.get() {
            return Ok(identifier.clone());
        }
        let opened = self.with(py, |catalog, _| Identifier::new(catalog.clone()))?;
        Ok(self.identifier.get_or_init(|| Arc::new(opened)).clone())
    }
}

fn check_process() -> Result<()> {
    let cause = "a process that was forked after one was opened cannot use any; use threads, or start workers with \
                 multiprocessing.get_context(\"spawn\")";
    DRIVER
        .is_this_process()
        .then_some(())
        .ok_or_else(|| Error::Catalog { catalog: "catalogs".into(), cause: cause.into() })
}
