//! Landmarks as points on a map (RFC 7946).

use std::path::Path;

use serde_json::{Map, Value, json};

use super::write_whole;
use crate::{Annotation, Error, Landmark, Result};

/// Writes a feature for each landmark, and gives their number. One with no position has a null geometry.
pub fn export_geojson(landmarks: impl IntoIterator<Item = Result<Landmark>>, path: &Path) -> Result<usize> {
    write_whole(path, |file| {
        let mut count = 0;
        write!(file, r#"{{"type":"FeatureCollection","features":["#).map_err(Error::io(path))?;
        for landmark in landmarks {
            write!(file, "{}\n{}", if count > 0 { "," } else { "" }, feature(landmark?)).map_err(Error::io(path))?;
            count += 1;
        }
        writeln!(file, "\n]}}").map_err(Error::io(path))?;
        Ok(count)
    })
}

/// The properties are flat, and named as the columns of `learn --from`, because map programs show them as a table.
fn feature(landmark: Landmark) -> Value {
    let geometry = landmark.place().map(|at| json!({"type": "Point", "coordinates": [at.lon, at.lat]}));
    let mut properties = Map::new();
    let mut set = |name: String, value: Value| (!value.is_null()).then(|| properties.insert(name, value));
    let Annotation { title, description, link, data } = landmark.details.annotation;
    set("name".into(), landmark.name.into());
    set("views".into(), landmark.views.len().into());
    set("radius_m".into(), landmark.details.radius_m.into());
    set("link".into(), link.into());
    set("data".into(), data.into());
    for (field, translations) in [("title", title), ("description", description)] {
        for (language, text) in translations {
            set(Annotation::column(field, &language), text.into());
        }
    }
    json!({"type": "Feature", "geometry": geometry, "properties": properties})
}
