//! Finding similar descriptors among millions: shorten them, sort them into words, and search only a few words' lists.

mod kd_tree;
mod lists;
mod projection;
mod quantiser;

pub use kd_tree::KdTree;
pub use lists::{InvertedLists, Posting};
pub use projection::{PrincipalAxes, Projection, shorten};
pub use quantiser::{Code, Quantiser, Word};
