"""Makes schemathesis send real photos as well as random bytes, so that requests get past the decoder."""

from pathlib import Path

import schemathesis
from hypothesis import strategies

SAMPLES = Path(__file__).parent.parent / "samples"
PHOTOS = [(SAMPLES / name).read_bytes() for name in ("sign.jpg", "visitor.jpg")]

schemathesis.openapi.format("binary", strategies.sampled_from(PHOTOS) | strategies.binary())
