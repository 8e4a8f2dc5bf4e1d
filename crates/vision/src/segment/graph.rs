//! The graph that links each pixel to its eight neighbours, and the merging of patches along its links.

use super::Segmentation;
use crate::Plane;

/// Weights are sorted by the leading bits of their floating-point form, after this is added to bound the exponent.
const FLOOR: f32 = 0.0625;
/// The bits left out, which keeps one part in 2,048. Coarser steps would stop large patches from growing.
const DROPPED_BITS: u32 = 12;

fn step_of(weight: f32) -> u16 {
    (((weight + FLOOR).to_bits() - FLOOR.to_bits()) >> DROPPED_BITS) as u16
}

fn weight_of(step: u16) -> f32 {
    f32::from_bits((u32::from(step) << DROPPED_BITS) + FLOOR.to_bits()) - FLOOR
}

/// Two neighbouring pixels, and the distance between their colours.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub pixels: [u32; 2],
    pub weight: f32,
}

/// Every link, lightest first, by a counting sort.
pub(super) fn sorted_links(colours: &[Plane<f32>; 3]) -> Vec<Link> {
    let (width, height) = (colours[0].width(), colours[0].height());
    let mut runs = Vec::new();
    for y in 0..height {
        let (at, below) = (y * width, (y + 1) * width);
        runs.push((at, at + 1, width - 1));
        if y + 1 < height {
            runs.extend([(at, below, width), (at, below + 1, width - 1), (at + 1, below, width - 1)]);
        }
    }
    let mut steps = Vec::with_capacity(4 * width * height);
    for &(from, to, count) in &runs {
        let [(a, x), (b, y), (c, z)] =
            colours.each_ref().map(|plane| (&plane.values()[from..][..count], &plane.values()[to..][..count]));
        let distance = |n: usize| ((a[n] - x[n]).powi(2) + (b[n] - y[n]).powi(2) + (c[n] - z[n]).powi(2)).sqrt();
        steps.extend((0..count).map(|n| step_of(distance(n))));
    }
    let mut next = vec![0_u32; steps.iter().max().map_or(0, |&most| usize::from(most) + 1)];
    steps.iter().for_each(|&step| next[usize::from(step)] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));

    let (mut links, mut steps) = (vec![Link::default(); steps.len()], steps.into_iter());
    for (from, to, count) in runs {
        for (n, step) in (0..count).zip(&mut steps) {
            let place = &mut next[usize::from(step)];
            links[*place as usize] = Link { pixels: [(from + n) as u32, (to + n) as u32], weight: weight_of(step) };
            *place += 1;
        }
    }
    links
}

/// Disjoint sets of pixels, each known by its root.
pub(super) struct Patches {
    parents: Vec<u32>,
    sizes: Vec<u32>,
}

impl Patches {
    /// Every pixel on its own.
    pub fn new(pixels: usize) -> Self {
        Self { parents: (0..pixels as u32).collect(), sizes: vec![1; pixels] }
    }

    #[inline]
    fn root(&mut self, mut pixel: u32) -> usize {
        while self.parents[pixel as usize] != pixel {
            let grandparent = self.parents[self.parents[pixel as usize] as usize];
            self.parents[pixel as usize] = grandparent;
            pixel = grandparent;
        }
        pixel as usize
    }

    /// The roots of the two patches that `link` joins, unless it lies within one.
    #[inline]
    pub fn across(&mut self, link: &Link) -> Option<[usize; 2]> {
        let (a, b) = (self.root(link.pixels[0]), self.root(link.pixels[1]));
        (a != b).then_some([a, b])
    }

    /// Merges two patches, and returns the new one's root and size.
    #[inline]
    pub fn merge(&mut self, [a, b]: [usize; 2]) -> (usize, u32) {
        let (small, large) = if self.sizes[a] < self.sizes[b] { (a, b) } else { (b, a) };
        self.parents[small] = large as u32;
        self.sizes[large] += self.sizes[small];
        (large, self.sizes[large])
    }

    /// Merges along every link that is `wanted`.
    pub fn merge_where(&mut self, links: &[Link], wanted: impl Fn(&Link) -> bool) {
        for link in links.iter().filter(|link| wanted(link)) {
            if let Some(roots) = self.across(link) {
                self.merge(roots);
            }
        }
    }

    /// Merges each patch of under `least` pixels with the neighbour across its lightest link.
    pub fn absorb_small(&mut self, links: &[Link], least: usize) {
        for link in links {
            if let Some(roots) = self.across(link)
                && roots.iter().any(|&root| (self.sizes[root] as usize) < least)
            {
                self.merge(roots);
            }
        }
    }

    /// Numbers the patches.
    pub fn into_segmentation(mut self, width: usize, height: usize) -> Segmentation {
        let (mut numbers, mut count) = (vec![u32::MAX; width * height], 0);
        let labels = Plane::from_fn(width, height, |x, y| {
            let number = &mut numbers[self.root((y * width + x) as u32)];
            if *number == u32::MAX {
                *number = count;
                count += 1;
            }
            *number
        });
        Segmentation { labels, count: count as usize }
    }
}
