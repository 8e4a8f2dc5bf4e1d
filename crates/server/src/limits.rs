//! What a server refuses, so that its memory and its answer times stay bounded.

use std::time::Duration;

/// The limits of one server.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The largest request body, in bytes. A 48-megapixel JPEG has about 20 MB.
    pub body_bytes: usize,
    /// The most that all request bodies hold at once, in bytes.
    pub bodies_bytes: usize,
    /// The most pixels in a photo that is sent. Each thread may hold one such photo, at about 10 bytes a pixel.
    pub pixels: u64,
    /// How long a request's head may take to arrive, then its body, and then its answer.
    pub timeout: Duration,
    /// How many requests may wait for each thread. More rides out a longer burst, and answers it later.
    pub queue_per_thread: usize,
    /// The most connections. Further ones wait to be accepted.
    pub connections: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 32 << 20,
            bodies_bytes: 256 << 20,
            pixels: 64_000_000,
            timeout: Duration::from_secs(30),
            queue_per_thread: 16,
            connections: 960,
        }
    }
}
