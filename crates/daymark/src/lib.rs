//! Daymark learns a landmark from one photo, then finds it in photos and video.
