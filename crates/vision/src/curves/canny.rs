//! Canny's edge detector (1986), and the linking of its edge pixels into chains and loops.
//!
//! The picture is smoothed, and a pixel is a ridge where the gradient's magnitude peaks across the edge. Ridges
//! above a low threshold are edges when they connect to one above a high threshold.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{Curve, NEIGHBOURS};
use crate::blur::blurred;
use crate::simd::level;
use crate::{Gray, Plane, Point};

/// The smoothing, in pixels.
const SIGMA: f32 = 1.0;
/// The slopes, in grey levels a pixel, that continue and that start an edge. Lower keeps faint signs, and clutter.
const LOW: f32 = 4.0;
const HIGH: f32 = 9.0;
/// tan 22.5°, where the nearest neighbour across an edge changes from a straight one to a diagonal one.
const EIGHTH_TURN: f32 = 0.414_213_57;
/// A chain whose ends are this near, in pixels along each axis, is a loop.
const LOOP_GAP: f32 = 2.0;

const NONE: u8 = 0;
const WEAK: u8 = 1;
const STRONG: u8 = 2;
const EDGE: u8 = 3;

/// One edge pixel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edgel {
    pub position: Point,
    /// Along the edge, and as long as the edge is steep.
    pub tangent: Point,
}

/// A picture's edges.
pub struct Edges {
    /// Every edge pixel belongs to exactly one chain.
    pub chains: Vec<Curve>,
    pub(super) edgels: Vec<Edgel>,
}

impl Edges {
    /// Finds the edges of `gray`. Its outermost pixels are never edges.
    pub fn find(gray: &Gray) -> Self {
        if gray.width().min(gray.height()) < 3 {
            return Self { chains: Vec::new(), edgels: Vec::new() };
        }
        let smooth = blurred(&gray.map(f32::from), SIGMA);
        let mut slopes = [(); 3].map(|()| Plane::new(gray.width(), gray.height()));
        let mut marks = Plane::new(gray.width(), gray.height());
        dispatch!(level(), simd => sobel(simd, &smooth, &mut slopes));
        dispatch!(level(), simd => mark_ridges(simd, &slopes, &mut marks));
        let pixels = connect_to_strong(&mut marks);
        let edgel = |&at: &usize| Edgel {
            position: position(at, gray.width()),
            tangent: [-slopes[1].values()[at], slopes[0].values()[at]],
        };
        let edgels = pixels.iter().map(edgel).collect();
        Self { chains: pixels.iter().filter_map(|&start| take_chain(&mut marks, start)).collect(), edgels }
    }
}

fn position(at: usize, width: usize) -> Point {
    [(at % width) as f32, (at / width) as f32]
}

fn neighbour(at: usize, direction: usize, width: usize) -> usize {
    let [x, y] = NEIGHBOURS[direction];
    at.wrapping_add_signed(y * width as isize + x)
}

/// The three rows around `y`, each shifted left, not shifted, and shifted right, over the inner columns.
#[inline(always)]
fn surroundings(plane: &Plane<f32>, y: usize) -> [&[f32]; 9] {
    let at = |row: usize, shift: usize| &plane.row(row)[shift..][..plane.width() - 2];
    [at(y - 1, 0), at(y - 1, 1), at(y - 1, 2), at(y, 0), at(y, 1), at(y, 2), at(y + 1, 0), at(y + 1, 1), at(y + 1, 2)]
}

/// Writes the slope along x, the slope along y, and the squared magnitude.
#[simd]
fn sobel<S: Simd>(_: S, smooth: &Plane<f32>, slopes: &mut [Plane<f32>; 3]) {
    let inner = smooth.width() - 2;
    for y in 1..smooth.height() - 1 {
        let [nw, n, ne, w, _, e, sw, s, se] = surroundings(smooth, y);
        let [along_x, along_y, squared] = slopes.each_mut().map(|plane| &mut plane.row_mut(y)[1..][..inner]);
        for x in 0..inner {
            let dx = (ne[x] - nw[x] + 2.0 * (e[x] - w[x]) + se[x] - sw[x]) / 8.0;
            let dy = (sw[x] - nw[x] + 2.0 * (s[x] - n[x]) + se[x] - ne[x]) / 8.0;
            (along_x[x], along_y[x], squared[x]) = (dx, dy, dx * dx + dy * dy);
        }
    }
}

#[simd]
fn mark_ridges<S: Simd>(_: S, slopes: &[Plane<f32>; 3], marks: &mut Plane<u8>) {
    let inner = marks.width() - 2;
    for y in 1..marks.height() - 1 {
        let [nw, n, ne, w, here, e, sw, s, se] = surroundings(&slopes[2], y);
        let (along_x, along_y) = (&slopes[0].row(y)[1..][..inner], &slopes[1].row(y)[1..][..inner]);
        for (x, mark) in marks.row_mut(y)[1..][..inner].iter_mut().enumerate() {
            let (dx, dy, here) = (along_x[x], along_y[x], here[x]);
            let peaks = |before: f32, after: f32| (here > before) & (here >= after);
            let (level, upright) = (dy.abs() <= EIGHTH_TURN * dx.abs(), dx.abs() < EIGHTH_TURN * dy.abs());
            let (diagonal, falling) = (!level & !upright, dx * dy > 0.0);
            let ridge = level & peaks(w[x], e[x])
                | upright & peaks(n[x], s[x])
                | diagonal & falling & peaks(nw[x], se[x])
                | diagonal & !falling & peaks(ne[x], sw[x]);
            *mark = u8::from(ridge) * (u8::from(here > LOW * LOW) + u8::from(here > HIGH * HIGH));
        }
    }
}

/// Hysteresis: marks as edges the ridges that connect to a strong one, and lists them in reading order.
fn connect_to_strong(marks: &mut Plane<u8>) -> Vec<usize> {
    let (width, marks) = (marks.width(), marks.values_mut());
    let mut pending: Vec<_> = (0..marks.len()).filter(|&at| marks[at] == STRONG).collect();
    while let Some(at) = pending.pop() {
        marks[at] = EDGE;
        for next in (0..8).map(|direction| neighbour(at, direction, width)) {
            if marks[next] == WEAK {
                marks[next] = STRONG;
                pending.push(next);
            }
        }
    }
    (0..marks.len()).filter(|&at| marks[at] == EDGE).collect()
}

/// Removes the chain through `start` from the edge map and returns it, unless another chain took that pixel.
fn take_chain(marks: &mut Plane<u8>, start: usize) -> Option<Curve> {
    if std::mem::replace(&mut marks.values_mut()[start], NONE) != EDGE {
        return None;
    }
    let mut points = vec![position(start, marks.width())];
    follow(marks, start, 0, &mut points);
    points.reverse();
    follow(marks, start, 4, &mut points);
    let (first, last) = (points[0], points[points.len() - 1]);
    let closed = points.len() >= 8 && (0..2).all(|axis| (first[axis] - last[axis]).abs() <= LOOP_GAP);
    Some(Curve { points, closed })
}

/// Walks as straight as the edge allows. Straight steps go before diagonal ones, which would skip a stair's corners.
fn follow(marks: &mut Plane<u8>, mut at: usize, mut heading: usize, points: &mut Vec<Point>) {
    let (width, marks) = (marks.width(), marks.values_mut());
    loop {
        let turns = if heading.is_multiple_of(2) { [0, 2, 6, 1, 7, 3, 5, 4] } else { [1, 7, 0, 2, 6, 3, 5, 4] };
        let mut directions = turns.into_iter().map(|turn| (heading + turn) % 8);
        let Some(direction) = directions.find(|&direction| marks[neighbour(at, direction, width)] == EDGE) else {
            return;
        };
        (at, heading) = (neighbour(at, direction, width), direction);
        marks[at] = NONE;
        points.push(position(at, width));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disc_gives_one_loop_on_its_circle() {
        let radius = |x: f32, y: f32| (x - 40.0).hypot(y - 30.0);
        let disc = Gray::from_fn(80, 64, |x, y| (200.0 * (20.5 - radius(x as f32, y as f32)).clamp(0.0, 1.0)) as u8);
        let chains = Edges::find(&disc).chains;
        assert!(chains.len() == 1 && chains[0].closed, "{chains:?}");
        assert!(chains[0].points.len() >= 113, "a circle of radius 20 needs 4√2 × 20 pixels");
        assert!(chains[0].points.iter().all(|&[x, y]| (radius(x, y) - 20.0).abs() < 1.0));
    }

    #[test]
    fn a_faint_edge_counts_only_when_it_continues_a_strong_one() {
        let step = |contrast: fn(usize) -> usize| Gray::from_fn(40, 60, |x, y| (contrast(y) * (x / 20)) as u8);
        assert!(Edges::find(&step(|_| 18)).chains.is_empty());
        let chains = Edges::find(&step(|y| 18 + y / 2)).chains;
        assert_eq!((chains.len(), chains[0].closed), (1, false));
        assert!(chains[0].points.iter().any(|point| point[1] == 1.0));
    }

    #[test]
    fn tiny_pictures_have_no_edges() {
        for (width, height) in [(0, 0), (1, 9), (9, 2), (3, 3)] {
            assert!(Edges::find(&Gray::new(width, height)).chains.is_empty());
        }
    }
}
