//! Landmarks and their views as rows.

use serde::de::DeserializeOwned;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::database::{Session, Value};
use crate::{Details, Landmark, LandmarkId, Position, Result, View};

/// A landmark, with what the catalog alone needs to know of it.
#[derive(Clone, PartialEq)]
pub(super) struct Record {
    pub landmark: Landmark,
    /// The highest number that any of its views has had.
    pub last_view: u32,
    /// 0 while it is live, else the revision that removed it.
    pub removed: i64,
}

/// One statement reads landmarks with their views, so that no reader sees half of a change.
fn select(condition: &str) -> String {
    format!(
        "SELECT l.id, l.name, l.version, l.last_view, l.removed, l.lat, l.lon, l.radius_m, l.annotation, \
                v.id, v.number, v.photo, v.source, v.width, v.height, v.region, v.lat, v.lon \
         FROM (SELECT * FROM landmarks WHERE {condition}) l JOIN views v ON v.landmark = l.id \
         ORDER BY l.name, l.id, v.number"
    )
}

/// The landmarks that `condition` picks, by name. It may end in `ORDER BY` and `LIMIT`.
pub(super) fn load(session: &mut Session, condition: &str, values: &[Value]) -> Result<Vec<Record>> {
    session.rows(&select(condition), values, read).map(join_views)
}

/// The live landmarks whose `column` is among `keys`.
pub(super) fn load_live(session: &mut Session, column: &str, keys: &[Value]) -> Result<Vec<Record>> {
    session.rows_in(&select(&format!("removed = 0 AND {column} IN $*")), keys, read).map(join_views)
}

/// Stores landmarks, new or changed, without their views.
pub(super) fn save(session: &mut Session, records: &[&Record]) -> Result<()> {
    let rows: Vec<_> = records.iter().map(|record| landmark_row(record)).collect();
    session.insert(
        "INSERT INTO landmarks (id, name, version, last_view, removed, lat, lon, radius_m, annotation, words, x, y, z) \
         VALUES $* ON CONFLICT (id) DO UPDATE SET name = excluded.name, version = excluded.version, \
         last_view = excluded.last_view, removed = excluded.removed, lat = excluded.lat, lon = excluded.lon, \
         radius_m = excluded.radius_m, annotation = excluded.annotation, words = excluded.words, \
         x = excluded.x, y = excluded.y, z = excluded.z",
        &rows,
    )
}

/// Stores the views of these landmarks. Of a view that is stored already, only the position can change.
pub(super) fn save_views(session: &mut Session, records: &[&Record]) -> Result<()> {
    let landmarks = records.iter().map(|record| &record.landmark);
    let rows: Vec<_> = landmarks.flat_map(|it| it.views.iter().map(|view| view_row(it.id, view))).collect();
    session.insert(
        "INSERT INTO views (id, landmark, number, photo, source, width, height, region, lat, lon) \
         VALUES $* ON CONFLICT (id) DO UPDATE SET lat = excluded.lat, lon = excluded.lon",
        &rows,
    )
}

fn landmark_row(Record { landmark, last_view, removed }: &Record) -> [Value<'static>; 13] {
    let Details { position, radius_m, annotation } = &landmark.details;
    let words: Vec<_> =
        [&landmark.name].into_iter().chain(annotation.title.values()).map(|it| searchable(it)).collect();
    let [x, y, z] = [0, 1, 2].map(|axis| landmark.place().map(|place| place.on_unit_sphere()[axis]).into());
    [
        landmark.id.into(),
        landmark.name.as_str().into(),
        landmark.version.into(),
        i64::from(*last_view).into(),
        (*removed).into(),
        position.map(|at| at.lat).into(),
        position.map(|at| at.lon).into(),
        (*radius_m).into(),
        Value::Text(annotation.to_json()),
        Value::Text(words.join("\n")),
        x,
        y,
        z,
    ]
}

fn view_row(landmark: LandmarkId, view: &View) -> [Value<'static>; 10] {
    [
        view.id.into(),
        landmark.into(),
        i64::from(view.number).into(),
        view.sha256.as_str().into(),
        view.source.as_str().into(),
        (view.width as i64).into(),
        (view.height as i64).into(),
        Value::Text(serde_json::to_string(&view.region).expect("a region serialises")),
        view.position.map(|at| at.lat).into(),
        view.position.map(|at| at.lon).into(),
    ]
}

/// Text as it is stored for searching. PostgreSQL stores no NUL.
pub(super) fn searchable(text: &str) -> String {
    Landmark::plain_name(text).to_lowercase().replace(char::is_control, " ")
}

/// A landmark with one of its views.
fn read(row: &AnyRow) -> sqlx::Result<Record> {
    let integer = |column: usize| row.try_get::<i64, _>(column);
    let position = |column: usize| -> sqlx::Result<_> {
        let (lat, lon): (Option<f64>, Option<f64>) = (row.try_get(column)?, row.try_get(column + 1)?);
        Ok(lat.zip(lon).map(|(lat, lon)| Position { lat, lon }))
    };
    let view = View {
        id: integer(9)?,
        number: integer(10)? as u32,
        sha256: row.try_get(11)?,
        source: row.try_get(12)?,
        width: integer(13)? as usize,
        height: integer(14)? as usize,
        region: json(row, 15)?,
        position: position(16)?,
    };
    let details = Details { position: position(5)?, radius_m: row.try_get(7)?, annotation: json(row, 8)? };
    let landmark =
        Landmark { id: integer(0)?, name: row.try_get(1)?, version: integer(2)?, details, views: vec![view] };
    Ok(Record { landmark, last_view: integer(3)? as u32, removed: integer(4)? })
}

fn json<T: DeserializeOwned>(row: &AnyRow, column: usize) -> sqlx::Result<T> {
    serde_json::from_str(&row.try_get::<String, _>(column)?).map_err(sqlx::Error::decode)
}

fn join_views(mut rows: Vec<Record>) -> Vec<Record> {
    rows.dedup_by(|next, kept| {
        let same = next.landmark.id == kept.landmark.id;
        if same {
            kept.landmark.views.append(&mut next.landmark.views);
        }
        same
    });
    rows
}
