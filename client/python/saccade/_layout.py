"""What stays the same for every message of a topic. These are copies, and hold no frame."""

from __future__ import annotations

import enum
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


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


@dataclass(frozen=True, eq=False)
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
    distortion: NDArray[np.float64]
    rotation: NDArray[np.float64]
    translation: NDArray[np.float64]
    baseline: float

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 3x3 camera matrix, as OpenCV takes it."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Layout:
    format: Format
    capacity: int
    depth_unit: float
    camera: Camera
