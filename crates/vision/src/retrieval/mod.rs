//! Finding similar descriptors among millions: shorten them, sort them into words, and search only a few words' lists.

mod lists;
mod projection;
mod quantiser;

pub use lists::{InvertedLists, Posting};
pub use projection::{PrincipalAxes, Projection};
pub use quantiser::{Code, Quantiser, Word};
