"""Matching and verification through the program, against OpenCV's on the same features."""

import csv

import cv2
import numpy as np
import pytest
from processes import SACCADE, data_path, run

MAX_ERROR = 3


def saccade(output, *words):
    run(SACCADE, *words, "-o", output)
    with output.open() as rows:
        return list(csv.DictReader(rows))


@pytest.mark.parametrize("kind", ["orb", "sift"])
def test_matches_are_opencvs(kind, tmp_path):
    images = [data_path("homography/graf") / name for name in ("1.png", "2.png")]
    out = tmp_path / "out.csv"
    first, second = (
        np.uint8(
            [
                list(bytes.fromhex(row["descriptor"]))
                for row in saccade(out, "features", image, "--type", kind)
            ]
        )
        for image in images
    )
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING if kind == "orb" else cv2.NORM_L2)
    back = matcher.match(second, first)
    expected = [
        (best.queryIdx, best.trainIdx)
        for best, other in matcher.knnMatch(first, second, k=2)
        if best.distance < 0.8 * other.distance and back[best.trainIdx].trainIdx == best.queryIdx
    ]
    found = saccade(out, "match", *images, "--type", kind)
    assert len(expected) > 300
    assert [(int(row["index1"]), int(row["index2"])) for row in found] == expected


def verified(output, first, second, kind, model):
    rows = saccade(output, "match", first, second, "--type", kind, "--verify", model)
    places = np.float32([[row[key] for key in ("x1", "y1", "x2", "y2")] for row in rows])
    return places[:, :2], places[:, 2:], np.array([row["inlier"] == "1" for row in rows])


def recall_and_precision(marked, true):
    return (marked & true).sum() / true.sum(), (marked & true).sum() / marked.sum()


def assert_no_worse(trials):
    """Each trial has our inliers, OpenCV's and the true ones."""
    ours, opencvs = (
        np.mean([recall_and_precision(trial[side], trial[2]) for trial in trials], axis=0)
        for side in (0, 1)
    )
    print(f"recall, precision: ours {ours}, OpenCV's {opencvs}")
    assert ours[0] >= opencvs[0]
    assert ours[1] >= opencvs[1] - 0.01


@pytest.mark.parametrize("kind", ["orb", "sift"])
def test_homography_recall(kind, tmp_path):
    trials = []
    for truth in data_path("homography").glob("*/H1to*.txt"):
        images = truth.with_name("1.png"), truth.with_name(f"{truth.stem[-1]}.png")
        first, second, ours = verified(tmp_path / "out.csv", *images, kind, "homography")
        opencvs = cv2.findHomography(first, second, cv2.RANSAC, MAX_ERROR)[1].ravel() > 0
        expected = cv2.perspectiveTransform(first[None], np.loadtxt(truth))[0]
        trials.append((ours, opencvs, np.linalg.norm(expected - second, axis=1) <= MAX_ERROR))
    assert_no_worse(trials)


@pytest.mark.parametrize("kind", ["orb", "sift"])
def test_fundamental_recall(kind, tmp_path):
    """The pairs are rectified, so a true match keeps to its row."""
    trials = []
    for pair in data_path("stereo").glob("*"):
        images = pair / "left.png", pair / "right.png"
        first, second, ours = verified(tmp_path / "out.csv", *images, kind, "fundamental")
        opencvs = cv2.findFundamentalMat(first, second, cv2.FM_RANSAC, MAX_ERROR)[1].ravel() > 0
        trials.append((ours, opencvs, np.abs(first - second)[:, 1] <= MAX_ERROR))
    assert_no_worse(trials)
