"""SIFT through the program, against OpenCV's SIFT and against a known homography."""

import csv

import cv2
import numpy as np
import pytest
from processes import SACCADE, data_path, run

SIZE = (480, 360)
TURN = 35  # degrees, from +x towards +y


def write_features(image, *flags):
    output = image.with_suffix(".out")
    run(SACCADE, "features", image, "-o", output, "--type", "sift", *flags)
    return output.read_text().splitlines()


def ours(image, *flags):
    """Rows of x, y, size, angle and response, and the descriptors."""
    rows = list(csv.DictReader(write_features(image, *flags)))
    points = [[float(row[key]) for key in ("x", "y", "size", "angle", "response")] for row in rows]
    descriptors = [list(bytes.fromhex(row["descriptor"])) for row in rows]
    return np.array(points), np.array(descriptors, np.float32)


def opencvs(image, **settings):
    grey = cv2.imread(str(image), cv2.IMREAD_GRAYSCALE)
    keypoints, descriptors = cv2.SIFT_create(**settings).detectAndCompute(grey, None)
    points = np.array([[*k.pt, k.size, np.radians(k.angle), k.response] for k in keypoints])
    return points, descriptors


def assert_matches(first, second, homography, least):
    pairs = cv2.BFMatcher().knnMatch(first[1], second[1], k=2)
    kept = [best for best, other in pairs if best.distance < 0.8 * other.distance]
    mapped = cv2.perspectiveTransform(first[0][None, [m.queryIdx for m in kept], :2], homography)[0]
    correct = np.linalg.norm(mapped - second[0][[m.trainIdx for m in kept], :2], axis=1) <= 3
    assert correct.sum() >= least
    assert correct.mean() >= 0.8


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    """Two files that show one heap of ellipses, and the homography between them."""
    random = np.random.default_rng(1)
    heap = np.zeros((4 * SIZE[1], 4 * SIZE[0]), np.uint8)
    for radius in np.geomspace(200, 8, 2500) ** 0.5 * 8:
        centre = random.uniform((0, 0), heap.shape[::-1])
        box = (
            tuple(centre),
            tuple(radius * random.uniform(0.5, 2, 2)),
            random.uniform(0, 180),
        )
        cv2.ellipse(heap, box, int(random.integers(256)), cv2.FILLED)
    first = cv2.resize(heap, SIZE, interpolation=cv2.INTER_AREA)
    homography = np.vstack([cv2.getRotationMatrix2D((240, 180), -TURN, 0.85), [1e-4, 0, 1]])
    second = cv2.warpPerspective(first, homography, SIZE, flags=cv2.INTER_CUBIC) * 0.7 + 20
    folder = tmp_path_factory.mktemp("views")
    cv2.imwrite(str(folder / "1.png"), first)
    cv2.imwrite(str(folder / "2.png"), second.astype(np.uint8))
    return folder / "1.png", folder / "2.png", homography


def test_classic_descriptors_match_opencvs_of_another_view(views):
    first, second, homography = views
    assert_matches(ours(first, "--descriptor", "classic"), opencvs(second), homography, 300)


def test_classic_descriptors_match_opencvs_of_another_photograph(tmp_path):
    scene = data_path("homography/boat")
    (tmp_path / "1.png").symlink_to((scene / "1.png").resolve())
    first = ours(tmp_path / "1.png", "--descriptor", "classic")
    assert_matches(first, opencvs(scene / "2.png"), np.loadtxt(scene / "H1to2.txt"), 500)


def test_with_lowes_settings_the_features_are_opencvs(views):
    lowe = "--upscale --sigma 1.6 --levels 3 --contrast-threshold 0.04 --edge-threshold 10"
    more = "--descriptor classic --orientations 4 --max-features 20000"
    points, descriptors = ours(views[0], *lowe.split(), *more.split())
    theirs, their_descriptors = opencvs(views[0], enable_precise_upscale=True)
    offset = points[:, None] - theirs[None]
    same = (
        (np.hypot(offset[..., 0], offset[..., 1]) < 0.1 * theirs[:, 2])
        & (np.abs(offset[..., 2]) < 0.05 * theirs[:, 2])
        & (np.abs(offset[..., 4]) < 0.05 * theirs[:, 4])
    )
    assert same.any(axis=0).mean() > 0.9
    assert same.any(axis=1).mean() > 0.7  # OpenCV drops the peaks whose fit does not settle
    same &= np.cos(offset[..., 3]) > np.cos(0.1)
    assert same.any(axis=0).mean() > 0.7
    i, j = np.nonzero(same)
    assert np.median(np.linalg.norm(descriptors[i] - their_descriptors[j], axis=1)) < 90  # of 512


def test_the_defaults_match_across_a_turn(views):
    first, second, homography = views
    assert_matches(ours(first), ours(second), homography, 500)


def test_upright_features_have_no_angle(views):
    points, _ = ours(views[0], "--upright", "--max-features", "300")
    assert len(points) == 300
    assert not points[:, 3].any()


def test_no_feature_lies_on_the_mask(views, tmp_path):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[100:, 200:] = 1
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    points, _ = ours(views[0], "--mask", tmp_path / "mask.png", "--max-features", "200")
    assert len(points) == 200
    assert (points[:, :2] >= (199.5, 99.5)).all()


def test_the_colmap_format_holds_the_same_features(views):
    points, descriptors = ours(views[0])
    header, *rows = write_features(views[0], "--format", "colmap")
    table = np.loadtxt(rows)
    assert header == f"{len(points)} 128"
    expected = points[:, :4] * (1, 1, 0.5, 1) + (0.5, 0.5, 0, 0)
    np.testing.assert_allclose(table[:, :4], expected, atol=2e-3)
    np.testing.assert_array_equal(table[:, 4:], descriptors)


def test_one_pixel_gives_an_empty_list(tmp_path):
    cv2.imwrite(str(tmp_path / "dot.png"), np.zeros((1, 1), np.uint8))
    assert write_features(tmp_path / "dot.png", "--format", "colmap") == ["0 128"]


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--format colmap", "add --type sift"),
        ("--type sift --levels 1 --sigma 1.6", "sigma must be from 1 to 1.33"),
        ("--type sift --upright --orientations 3", "remove orientations or upright"),
    ],
)
def test_settings_that_cannot_work_are_refused(views, tmp_path, flags, advice):
    done = run(SACCADE, "features", views[0], "-o", tmp_path / "out", *flags.split(), status=2)
    assert advice in done.stderr
    assert not (tmp_path / "out").exists()
