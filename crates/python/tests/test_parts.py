"""SIFT, the ratio test and homographies, against OpenCV's."""

import pickle

import cv2
import numpy as np
import pytest
from material import STREET

import daymark

GRAY = cv2.imread(str(STREET), cv2.IMREAD_GRAYSCALE)
TRUTH = np.array([[0.9, 0.1, 20], [-0.1, 0.95, 30], [1e-4, 0, 1]])


@pytest.mark.parametrize(("parameters", "share"), [((), 0.85), ((300,), 0.65), ((0, 4, 0.08, 6, 1.4), 0.8)])
def test_features_are_those_of_opencv(parameters, share):
    keypoints, descriptors = cv2.SIFT_create(*parameters).detectAndCompute(GRAY, None)
    ours = daymark.Sift(*parameters).extract(GRAY)
    assert len(ours) == pytest.approx(len(keypoints), rel=0.2)
    cosines = []
    for keypoint, descriptor in zip(keypoints, descriptors, strict=True):
        same = np.hypot(*(ours.points - keypoint.pt).T) < 1
        same &= (abs(ours.sizes / keypoint.size - 1) < 0.1) & (
            abs((ours.angles - keypoint.angle + 180) % 360 - 180) < 10
        )
        cosines += [ours.descriptors[n] @ descriptor / 512**2 for n in np.flatnonzero(same)[:1]]
    assert len(cosines) > share * len(keypoints) and np.median(cosines) > 0.97


def test_a_mask_keeps_only_its_keypoints():
    sift, mask = pickle.loads(pickle.dumps(daymark.Sift(root=True))), np.zeros(GRAY.shape, bool)
    mask[:, 320:] = True
    every, masked = sift.extract(GRAY), sift.extract(GRAY, mask)
    assert 0 < len(masked) < len(every)
    assert np.array_equal(masked.descriptors, every.descriptors[every.points[:, 0] >= 319.5])
    with pytest.raises(daymark.InvalidError, match="mask is 640×479"):
        sift.extract(GRAY, mask[1:])


def test_ratio_matches_are_those_of_opencv():
    warped = cv2.warpPerspective(GRAY, TRUTH, (640, 480))
    first, second = (cv2.SIFT_create().detectAndCompute(it, None)[1] for it in (GRAY, warped))
    pairs = cv2.BFMatcher().knnMatch(first, second, k=2)
    expected = {(a.queryIdx, a.trainIdx) for a, b in pairs if a.distance < 0.75 * b.distance}
    ours = set(map(tuple, daymark.ratio_matches(first, second).tolist()))
    assert len(expected) > 100 and len(ours ^ expected) <= 0.02 * len(expected)
    assert daymark.ratio_matches(first, second[:1]).shape == daymark.ratio_matches(first[:0], second).shape == (0, 2)


def test_a_homography_is_found_among_wrong_pairs():
    rng = np.random.default_rng(1)
    source = rng.uniform(0, 480, (200, 1, 2))
    exact, is_right = cv2.perspectiveTransform(source, TRUTH), rng.random(200) < 0.4
    target = np.where(is_right[:, None, None], exact + rng.normal(0, 0.4, exact.shape), rng.permutation(source))
    matrix, inliers = daymark.find_homography(source, target)
    assert np.array_equal(inliers, is_right) and matrix[2, 2] == 1
    assert cv2.perspectiveTransform(source, matrix) == pytest.approx(exact, abs=0.7)


@pytest.mark.parametrize("points", [[], [(0, 0), (9, 0), (0, 9)], [(5, 5)] * 9, [(n, 2 * n) for n in range(99)]])
def test_too_little_gives_no_homography(points):
    matrix, inliers = daymark.find_homography(points, points)
    assert matrix is None and inliers.tolist() == [False] * len(points)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: daymark.Sift(layers=0), "layers"),
        (lambda: daymark.ratio_matches(np.zeros((5, 32)), np.zeros((5, 32))), "N × 128"),
        (lambda: daymark.ratio_matches(np.full((5, 128), 0.1), np.zeros((5, 128))), "whole numbers"),
        (lambda: daymark.find_homography(np.zeros((5, 2)), np.zeros((6, 2))), "5 source points"),
        (lambda: daymark.find_homography(np.full((5, 2), np.nan), np.zeros((5, 2))), "not a number"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(daymark.InvalidError, match=message):
        mistake()
