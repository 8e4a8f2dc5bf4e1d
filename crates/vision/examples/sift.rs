//! Times SIFT on raw 8-bit pixels from standard input, for `bench/sift.py`.
//!
//! Usage: `sift WIDTH RUNS`. Writes the least seconds of extracting and of matching the features against themselves
//! as two `f32`, then each keypoint's five `f32`, then each descriptor's 128 bytes.

use std::{
    error::Error,
    hint::black_box,
    io::{Read, Write, stdin, stdout},
    time::Instant,
};

use daymark_vision::{DescriptorSet, Gray, Sift};

fn least_seconds<T>(runs: usize, mut work: impl FnMut() -> T) -> f32 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f32()
    };
    (0..runs).map(time).fold(f32::INFINITY, f32::min)
}

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<_, _>>()?;
    let [width, runs] = numbers[..] else { return Err("usage: sift WIDTH RUNS < pixels".into()) };
    let mut pixels = Vec::new();
    stdin().read_to_end(&mut pixels)?;
    let picture = Gray::from_vec(width, pixels.len() / width, pixels);

    let mut sift = Sift::default();
    let features = sift.extract(&picture, None);
    let extracting = least_seconds(runs, || sift.extract(&picture, None));
    let matching = least_seconds(runs, || DescriptorSet::new(&features.descriptors).nearest(&features.descriptors));

    let mut out = stdout().lock();
    out.write_all(bytemuck::cast_slice(&[extracting, matching]))?;
    out.write_all(bytemuck::cast_slice(&features.keypoints))?;
    Ok(out.write_all(features.descriptors.as_flattened())?)
}
