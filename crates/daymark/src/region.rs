//! The part of a photo that shows a landmark.

use daymark_vision::{Polygon, Rect};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Labelling tools disagree on whether a box ends on its last pixel or after it, so this much may lie outside.
const OVERHANG: f32 = 1.0;

/// Far more corners than anyone draws, and few enough that testing a point stays cheap.
const MAX_CORNERS: usize = 1000;

/// The part of a view's photo that counts. Where the photo has transparency, its alpha masks the region further.
///
/// Coordinates are pixel edges of the upright photo: all of a 640×480 photo is the box `0,0,640,480`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Region {
    /// All of the photo.
    #[default]
    Whole,
    /// An upright box.
    Box(Rect),
    /// Any outline.
    Polygon(Polygon),
}

impl Region {
    /// Reads a box from `X,Y,W,H`.
    pub fn parse_box(text: &str) -> Result<Self> {
        match numbers(text).as_deref() {
            Some(&[x, y, width, height]) => Ok(Self::Box(Rect::new(x, y, width, height))),
            _ => Err(Error::Invalid(format!("{text:?} is not a box: give X,Y,W,H in pixels, such as 40,25,120,60"))),
        }
    }

    /// Reads a polygon from `X,Y X,Y X,Y ...`. Commas, semicolons and spaces all separate numbers.
    pub fn parse_polygon(text: &str) -> Result<Self> {
        match numbers(text).as_deref().map(<[f32]>::as_chunks) {
            Some((corners, [])) if corners.len() >= 3 => Ok(Self::Polygon(Polygon(corners.to_vec()))),
            _ => Err(Error::Invalid(format!("{text:?} is not a polygon: give three or more corners as X,Y X,Y X,Y"))),
        }
    }

    /// The region's outline in a photo of this size.
    pub fn outline(&self, width: usize, height: usize) -> Polygon {
        match self {
            Self::Whole => Rect::new(0.0, 0.0, width as f32, height as f32).outline(),
            Self::Box(rect) => rect.outline(),
            Self::Polygon(polygon) => polygon.clone(),
        }
    }

    /// The smallest box around the region that lies inside a photo of this size.
    pub fn bounds(&self, width: usize, height: usize) -> Rect {
        self.outline(width, height).bounds().intersection(&Rect::new(0.0, 0.0, width as f32, height as f32))
    }

    /// Checks that the region has an area and lies inside a photo of this size.
    pub fn check(&self, width: usize, height: usize) -> Result<()> {
        let outline = self.outline(width, height);
        let inside = |value: f32, side: usize| (-OVERHANG..=side as f32 + OVERHANG).contains(&value);
        let turned_over = matches!(self, Self::Box(rect) if rect.width <= 0.0 || rect.height <= 0.0);
        let fault = if outline.0.len() > MAX_CORNERS {
            format!("has more than {MAX_CORNERS} corners")
        } else if !outline.0.iter().all(|&[x, y]| inside(x, width) && inside(y, height)) {
            format!("is not inside the photo, which is {width}×{height} when upright")
        } else if turned_over || outline.signed_area().abs() < 1.0 || self.bounds(width, height).area() < 1.0 {
            "has no area".into()
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("the {self} {fault}")))
    }
}

impl std::fmt::Display for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole => write!(f, "whole photo"),
            Self::Box(rect) => write!(f, "box {},{},{},{}", rect.x, rect.y, rect.width, rect.height),
            Self::Polygon(polygon) => write!(f, "polygon of {} corners", polygon.0.len()),
        }
    }
}

fn numbers(text: &str) -> Option<Vec<f32>> {
    text.split([',', ';', ' ']).filter(|part| !part.is_empty()).map(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_must_have_an_area_inside_its_photo() {
        let fits = |text| Region::parse_box(text).unwrap().check(64, 48).is_ok();
        assert!(fits("0,0,64,48") && fits("1, 1, 64, 48"));
        for text in ["10,10,60,10", "-5,0,10,10", "5,5,0,10", "20,20,-10,-10", "NaN,0,5,5", "64,0,1,10"] {
            assert!(!fits(text), "{text}");
        }
        assert!(Region::parse_polygon("0,0 10,0 10,10").unwrap().check(64, 48).is_ok());
        assert!(Region::parse_polygon("0,0 5,5 10,10").unwrap().check(64, 48).is_err());
        assert!(Region::Polygon(Polygon(vec![])).check(64, 48).is_err());
        assert!(Region::parse_polygon("0,0 5,5 10").is_err() && Region::parse_box("1,2,3").is_err());
    }
}
