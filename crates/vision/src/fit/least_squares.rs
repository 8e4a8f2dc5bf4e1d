//! Least-squares transforms. Both work on points that are centred and scaled first (Hartley 1997).

use nalgebra::{Matrix3, SMatrix, SVector, Vector3};

use super::Pair;
use crate::Homography;

/// Normal equations whose pivots differ by more than this come from points on a line.
const LEAST_PIVOT: f64 = 1e-5;

/// The affine transform that carries each pair's first point nearest to its second, unless those lie on a line.
pub fn fit_affine(pairs: &[Pair]) -> Option<Homography> {
    fit_normalised(pairs, 3, |points| {
        let (mut normal, mut targets) = (Matrix3::zeros(), SMatrix::<f64, 3, 2>::zeros());
        for (from, [u, v]) in points {
            normal += from * from.transpose();
            targets += from * SMatrix::<f64, 1, 2>::new(u, v);
        }
        let rows = solve(normal, targets)?;
        Some(Homography::affine(rows.column(0).into(), rows.column(1).into()))
    })
}

/// The homography with the least algebraic error from each pair's first point to its second, unless the pairs leave
/// it open.
pub fn fit_homography(pairs: &[Pair]) -> Option<Homography> {
    fit_normalised(pairs, 4, |points| {
        // The normal equations of all nine entries are blocks of these four moments.
        let [mut plain, mut by_u, mut by_v, mut by_square] = [Matrix3::zeros(); 4];
        for (from, [u, v]) in points {
            let outer = from * from.transpose();
            plain += outer;
            by_u -= outer * u;
            by_v -= outer * v;
            by_square += outer * (u * u + v * v);
        }
        let mut normal = SMatrix::<f64, 9, 9>::zeros();
        for (row, column, block) in [(0, 0, plain), (3, 3, plain), (6, 0, by_u), (6, 3, by_v), (6, 6, by_square)] {
            normal.fixed_view_mut::<3, 3>(row, column).copy_from(&block);
        }
        // The last entry is the depth of the points' centre, which is never zero and so can be 1.
        let targets: SVector<f64, 8> = -normal.fixed_view::<1, 8>(8, 0).transpose();
        let h = solve(normal.fixed_view::<8, 8>(0, 0).into(), targets)?;
        Some(Homography([[h[0], h[1], h[2]], [h[3], h[4], h[5]], [h[6], h[7], 1.0]]))
    })
}

/// Solves normal equations, of which only the lower triangle is read.
fn solve<const N: usize, const M: usize>(
    normal: SMatrix<f64, N, N>,
    targets: SMatrix<f64, N, M>,
) -> Option<SMatrix<f64, N, M>> {
    let factors = normal.cholesky()?;
    let pivots = factors.l_dirty().diagonal();
    (pivots.min() > LEAST_PIVOT * pivots.max()).then(|| factors.solve(&targets))
}

/// Runs `fit` on the pairs with each side centred and scaled, and returns its answer in pixels.
fn fit_normalised(
    pairs: &[Pair],
    least_pairs: usize,
    fit: impl FnOnce(&mut dyn Iterator<Item = (Vector3<f64>, [f64; 2])>) -> Option<Homography>,
) -> Option<Homography> {
    if pairs.len() < least_pairs {
        return None;
    }
    let (from, to) = (Spread::of(pairs, 0)?, Spread::of(pairs, 1)?);
    let unit = fit(&mut pairs.iter().map(|pair| {
        let [x, y] = from.normalise(pair[0]);
        (Vector3::new(x, y, 1.0), to.normalise(pair[1]))
    }))?;
    let unit_from_first = Homography::scaling(1.0 / from.radius, 1.0 / from.radius)
        * Homography::translation(-from.centre[0], -from.centre[1]);
    let second_from_unit = Homography::affine([to.radius, 0.0, to.centre[0]], [0.0, to.radius, to.centre[1]]);
    Some(second_from_unit * unit * unit_from_first)
}

/// Where one side's points lie.
struct Spread {
    centre: [f64; 2],
    radius: f64,
}

impl Spread {
    fn of(pairs: &[Pair], side: usize) -> Option<Self> {
        let points = || pairs.iter().map(|pair| pair[side].map(f64::from));
        let centre = [0, 1].map(|axis| points().map(|point| point[axis]).sum::<f64>() / pairs.len() as f64);
        let squares: f64 = points().map(|[x, y]| (x - centre[0]).powi(2) + (y - centre[1]).powi(2)).sum();
        (squares > 0.0).then(|| Self { centre, radius: (squares / pairs.len() as f64).sqrt() })
    }

    fn normalise(&self, [x, y]: [f32; 2]) -> [f64; 2] {
        [(f64::from(x) - self.centre[0]) / self.radius, (f64::from(y) - self.centre[1]) / self.radius]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_pairs_give_their_transform_back() {
        let affine = Homography::affine([1.2, 0.3, 500.0], [-0.1, 0.8, 7.0]);
        let slanted = Homography([affine.0[0], affine.0[1], [0.002, -0.001, 1.0]]);
        for (truth, fit) in [(affine, fit_affine as fn(&[Pair]) -> _), (slanted, fit_homography)] {
            let pairs = [[0.0, 0.0], [90.0, 5.0], [100.0, 80.0], [10.0, 70.0]].map(|point| [point, truth.apply(point)]);
            let ([x, y], [u, v]) = (fit(&pairs).unwrap().apply([40.0, 30.0]), truth.apply([40.0, 30.0]));
            assert!((x - u).hypot(y - v) < 1e-3);
        }
    }

    #[test]
    fn points_on_a_line_or_too_few_give_nothing() {
        let line = [0.0, 1.0, 2.0, 3.0, 7.0].map(|at| [[at, 2.0 * at], [at, at]]);
        for pairs in [&line[..], &line[..2], &[]] {
            assert!(fit_affine(pairs).is_none() && fit_homography(pairs).is_none());
        }
    }
}
