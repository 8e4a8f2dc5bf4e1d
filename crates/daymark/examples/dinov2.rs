//! Runs the network on raw 8-bit pixels from standard input, for `bench/dinov2.py`.
//!
//! Usage: `dinov2 WIDTH HEIGHT`. For each picture, writes the seconds that it took and then its tokens, all as `f32`.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};
use std::time::Instant;

use daymark::{Gray, Weights};

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = std::env::args().skip(1).map(|number| number.parse()).collect::<Result<_, _>>()?;
    let [width, height] = numbers[..] else { return Err("usage: dinov2 WIDTH HEIGHT < pixels".into()) };
    let (network, mut pixels, mut out) = (Weights::Cached.network()?, Vec::new(), stdout().lock());
    stdin().read_to_end(&mut pixels)?;
    for pixels in pixels.chunks_exact(width * height) {
        let start = Instant::now();
        let tokens = network.tokens(&Gray::from_vec(width, height, pixels.to_vec()));
        out.write_all(&start.elapsed().as_secs_f32().to_ne_bytes())?;
        out.write_all(bytemuck::cast_slice(&tokens))?;
    }
    Ok(())
}
