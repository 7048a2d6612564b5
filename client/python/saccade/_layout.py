"""What stays the same for every message of a topic. These are copies, and hold no frame."""

from __future__ import annotations

import enum
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _c


class Format(enum.IntEnum):
    GREY8 = 1
    GREY16 = 2
    RGB8 = 3
    DISPARITY = 4
    DEPTH = 5
    DEPTH16 = 6
    CONFIDENCE = 7
    POINTS = 8
    ORB = 9
    SIFT = 10
    MATCHES = 11
    STATUS = 12


class Lens(enum.IntEnum):
    UNKNOWN = 0
    PINHOLE = 1
    RADIAL_TANGENTIAL = 2
    EQUIDISTANT = 3


@dataclass(frozen=True)
class Camera:
    """A point p of this camera is `rotation @ p + translation` in the rig's first camera."""

    width: int
    height: int
    lens: Lens
    rectified: bool
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...]
    rotation: NDArray[np.float64]
    translation: NDArray[np.float64]
    baseline: float

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 3x3 camera matrix, as OpenCV takes it."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])


@dataclass(frozen=True)
class Layout:
    format: Format
    capacity: int
    depth_unit: float
    camera: Camera


def copy_layout(layout: _c.Layout) -> Layout:
    camera = layout.camera
    return Layout(
        Format(layout.format),
        layout.capacity,
        layout.depth_unit,
        Camera(
            camera.width,
            camera.height,
            Lens(camera.lens),
            bool(camera.rectified),
            camera.fx,
            camera.fy,
            camera.cx,
            camera.cy,
            tuple(camera.distortion),
            np.array(camera.rotation).reshape(3, 3),
            np.array(camera.translation),
            camera.baseline,
        ),
    )
