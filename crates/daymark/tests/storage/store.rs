//! An empty database for one test, and small things to put in it.

use std::path::PathBuf;

use daymark::{Catalog, Details, Image, Landmark, Learned, Lesson, Listing, Photo, PhotoSource};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

pub struct Store {
    pub folder: TempDir,
    pub location: PathBuf,
    url: String,
}

impl Store {
    pub fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let location = folder.path().join("catalog.db");
        Self { url: format!("sqlite:{}?mode=rwc", location.display()), location, folder }
    }

    pub fn postgres() -> Self {
        let server = std::env::var("DAYMARK_TEST_POSTGRES").expect("DAYMARK_TEST_POSTGRES is a postgres:// URL");
        let schema = format!("test_{}", fastrand::u64(..));
        let url = format!("{server}{}options[search_path]={schema}", if server.contains('?') { '&' } else { '?' });
        let store = Self { folder: TempDir::new().unwrap(), location: url.clone().into(), url };
        store.tamper(&format!("CREATE SCHEMA {schema}"));
        store
    }

    pub fn open(&self) -> Catalog {
        Catalog::open_or_create(&self.location).unwrap()
    }

    /// Runs SQL behind the catalog's back, and gives the number of rows that it touched.
    pub fn tamper(&self, sql: &str) -> u64 {
        sqlx::any::install_default_drivers();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut connection = AnyConnection::connect(&self.url).await.unwrap();
            connection.execute(AssertSqlSafe(sql)).await.unwrap().rows_affected()
        })
    }
}

/// A tiny photo that no other seed gives.
pub fn photo(seed: u64) -> Photo {
    let mut rng = fastrand::Rng::with_seed(seed);
    Photo::encode(format!("trip/{seed}.jpg"), &Image::from_fn(16, 12, |_, _| [rng.u8(..), rng.u8(..), 0, 255])).unwrap()
}

pub fn lesson(name: &str, seed: u64) -> Lesson {
    Lesson::new(name, PhotoSource::Loaded(photo(seed)))
}

pub fn teach(catalog: &Catalog, name: &str, seed: u64) -> Learned {
    daymark::learn_one(catalog, lesson(name, seed)).unwrap()
}

pub fn teach_with(catalog: &Catalog, name: &str, seed: u64, json: serde_json::Value) -> Learned {
    daymark::learn_one(catalog, Lesson { details: details(json), ..lesson(name, seed) }).unwrap()
}

pub fn details(json: serde_json::Value) -> Details {
    serde_json::from_value(json).unwrap()
}

pub fn all(catalog: &Catalog) -> Vec<Landmark> {
    catalog.landmarks(Listing::default()).map(Result::unwrap).collect()
}

pub fn names(landmarks: Vec<Landmark>) -> Vec<String> {
    landmarks.into_iter().map(|landmark| landmark.name).collect()
}
