"""Learn a landmark from one photo, then find or identify it in photos and video.

>>> import daymark
>>> finder = daymark.learn("samples/sign.jpg")
>>> [detection.landmark for detection in finder.find("samples/streets/street-1.jpg")]
['sign']
"""

from ._catalog import Catalog
from ._errors import (
    BadFileError,
    CatalogError,
    ConflictError,
    DaymarkError,
    DaymarkWarning,
    InvalidError,
    NoFfmpegError,
    NotFoundError,
    TooLargeError,
)
from ._finder import Finder, Tracker, learn, set_threads
from ._landmarks import Annotation, Landmark, Learned, View
from ._native import VERSION
from ._parts import Features, Sift, find_homography, ratio_matches
from ._pictures import Channels, Picture
from ._records import Box, Position, records
from ._results import Candidate, Copies, Detection, Duplicate, Found, Identification, Ranked, Sighting
from ._sorting import dedup, rank

__version__ = VERSION

__all__ = [
    "Annotation",
    "BadFileError",
    "Box",
    "Candidate",
    "Catalog",
    "CatalogError",
    "Channels",
    "ConflictError",
    "Copies",
    "DaymarkError",
    "DaymarkWarning",
    "Detection",
    "Duplicate",
    "Features",
    "Finder",
    "Found",
    "Identification",
    "InvalidError",
    "Landmark",
    "Learned",
    "NoFfmpegError",
    "NotFoundError",
    "Picture",
    "Position",
    "Ranked",
    "Sift",
    "Sighting",
    "TooLargeError",
    "Tracker",
    "View",
    "dedup",
    "find_homography",
    "learn",
    "rank",
    "ratio_matches",
    "records",
    "set_threads",
]
