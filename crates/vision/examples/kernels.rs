//! Runs one kernel for `bench/kernels.py`: RGBA bytes in, and a 32-bit number for each pixel out.
//!
//! Usage: `kernels WIDTH canny|felzenszwalb|mean-shift|normalized-cuts|saliency`

use std::io::{Read, Write};

use daymark_vision::{Edges, Image, NormalizedCuts, Plane, Pyramid, Saliency, felzenszwalb, mean_shift};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [width, kernel] = &arguments[..] else { return Err("give a width and a kernel".into()) };
    let (width, mut bytes): (usize, _) = (width.parse()?, Vec::new());
    std::io::stdin().read_to_end(&mut bytes)?;
    let image = Image::from_vec(width, bytes.len() / 4 / width, bytes.as_chunks().0.to_vec());
    let answer = match kernel.as_str() {
        "canny" => edge_map(&image),
        "felzenszwalb" => felzenszwalb(&image, 0.5, 250.0, 50).labels,
        "mean-shift" => mean_shift(&image, 7, 14.0, 20).labels,
        "normalized-cuts" => NormalizedCuts::new(&image).cut(10).labels,
        "saliency" => Saliency::new(&Pyramid::new(&image)).shaded(|saliency| (20.0 * saliency) as u8).map(u32::from),
        _ => return Err("no such kernel".into()),
    };
    Ok(std::io::stdout().write_all(bytemuck::cast_slice(answer.values()))?)
}

fn edge_map(image: &Image) -> Plane<u32> {
    let mut map = Plane::new(image.width(), image.height());
    for [x, y] in Edges::find(&image.to_gray()).chains.into_iter().flat_map(|chain| chain.points) {
        map[(x as usize, y as usize)] = 1;
    }
    map
}
