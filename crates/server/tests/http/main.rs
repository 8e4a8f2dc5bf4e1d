//! The API, through a real socket on loopback.

mod client;
mod editing;
mod recognising;
mod safety;
