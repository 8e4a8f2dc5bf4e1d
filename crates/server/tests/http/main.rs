//! The API, through a real socket on loopback.

mod client;
mod editing;
mod mutations;
mod recognising;
mod safety;
