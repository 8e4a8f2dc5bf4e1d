//! An ordered list of landmarks, each with what to do there.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::exchange::{is_export, read_export, read_packed_route, write_export};
use crate::survey::{Gpx, GpxPoint};
use crate::table::read_text_file;
use crate::{Catalog, Error, Landmark, Position, Result, Row, Table, learn};

/// More than a day's drive has turns.
const MAX_STOPS: usize = 10_000;

/// The stops of a journey, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// A landmark may be more than one of them.
    pub stops: Vec<RouteStop>,
}

/// One landmark on a route.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RouteStop {
    /// Its name in the catalog.
    pub landmark: String,
    /// What to do there.
    #[serde(default)]
    pub instruction: String,
    /// Where it is, if not where the catalog has the landmark, as for one branch of a chain.
    #[serde(default)]
    pub position: Option<Position>,
}

impl Route {
    /// Reads a CSV table or a GPX file. The second value warns of columns that were skipped.
    pub fn read(path: &Path) -> Result<(Self, Option<String>)> {
        Self::parse(path, &read_text_file(path)?)
    }

    /// As [`Route::read`], for a file that has been read. `path` only names it.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<(Self, Option<String>)> {
        let (stops, warning) = if encoding_rs::UTF_8.decode(bytes).0.trim_start().starts_with('<') {
            (gpx_stops(Gpx::from_bytes(path, bytes)?), None)
        } else {
            let table = Table::parse(path, bytes, &["landmark"], &["instruction", "lat", "lon"])?;
            (table.rows().map(row_stop).collect::<Result<_>>()?, table.warning())
        };
        let route = Self { stops };
        route.check().map_err(|cause| Error::bad_file(path.display(), cause))?;
        Ok((route, warning))
    }

    /// Writes the route and its landmarks' photos to one file, which [`Route::unpack`] and `import` both read.
    pub fn pack(&self, catalog: &Catalog, path: &Path) -> Result<usize> {
        let mut landmarks = self.landmarks(catalog)?;
        landmarks.sort_by(|a, b| a.name.cmp(&b.name));
        landmarks.dedup_by_key(|landmark| landmark.id);
        write_export(catalog, Some(self), landmarks.into_iter().map(Ok), path)
    }

    /// Whether the file is one for [`Route::unpack`] rather than for [`Route::read`].
    pub fn is_packed(path: &Path) -> bool {
        is_export(path)
    }

    /// Reads a packed route, and adds its landmarks to `catalog`.
    pub fn unpack(path: &Path, catalog: &Catalog) -> Result<Self> {
        let (route, mut failure) = (read_packed_route(path)?, None);
        route.check().map_err(|cause| Error::bad_file(path.display(), cause))?;
        learn(catalog, read_export(path)?, |learned| failure = failure.take().or(learned.err()))?;
        failure.map_or(Ok(route), Err)
    }

    /// Each stop's landmark, or an error that names those which `catalog` lacks.
    pub(super) fn landmarks(&self, catalog: &Catalog) -> Result<Vec<Landmark>> {
        self.check()?;
        let mut names: Vec<_> = self.stops.iter().map(|stop| stop.landmark.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let mut known = catalog.landmarks_by_name(&names)?;
        known.sort_by(|a, b| a.name.cmp(&b.name));
        let find = |name: &str| known.binary_search_by(|it| it.name.as_str().cmp(name)).ok().map(|n| known[n].clone());
        let missing: Vec<_> =
            names.iter().filter(|name| find(name).is_none()).map(|name| format!("{name:?}")).collect();
        if !missing.is_empty() {
            return Err(Error::NotFound(format!(
                "the route names {}, which the catalog does not have",
                missing.join(", ")
            )));
        }
        Ok(self.stops.iter().filter_map(|stop| find(&stop.landmark)).collect())
    }

    fn check(&self) -> Result<()> {
        match self.stops.len() {
            0 => Err(Error::Invalid("the route has no stops".into())),
            1..=MAX_STOPS => Ok(()),
            _ => Err(Error::Invalid(format!("a route can have {MAX_STOPS} stops at most"))),
        }
    }
}

fn row_stop(row: Row) -> Result<RouteStop> {
    let instruction = row.text("instruction").unwrap_or_default().into();
    Ok(RouteStop { landmark: row.required("landmark")?.into(), instruction, position: row.position()? })
}

/// The named waypoints, or else the named points of the routes. Unnamed ones only shape the line.
fn gpx_stops(gpx: Gpx) -> Vec<RouteStop> {
    let stop = |GpxPoint { name, description, position, .. }| {
        // Planners need coordinates for every waypoint, and 0,0 is what stands in for none.
        let position = Some(position).filter(|at| [at.lat, at.lon] != [0.0; 2]);
        Some(RouteStop { landmark: name?, instruction: description.unwrap_or_default(), position })
    };
    let stops = |points: Vec<GpxPoint>| points.into_iter().filter_map(stop).collect::<Vec<_>>();
    Some(stops(gpx.waypoints)).filter(|stops| !stops.is_empty()).unwrap_or_else(|| stops(gpx.route_points))
}
