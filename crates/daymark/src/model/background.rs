//! What ordinary photos look like.

use std::sync::LazyLock;

use daymark_vision::Whitening;

/// The embedded statistics of orientation cells in street and nature photos.
pub(crate) fn whitening() -> &'static Whitening {
    static WHITENING: LazyLock<Whitening> = LazyLock::new(|| {
        serde_json::from_str(include_str!("../../data/whitening.json")).expect("the embedded statistics are valid")
    });
    &WHITENING
}
