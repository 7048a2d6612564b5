"""Frames and their arrays.

An array refers to its frame's Lease, and the Lease to nothing, so the frame is released the moment
that the last of them goes. A reference cycle here would put that off until a garbage collection.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._layout import Camera, Format, Layout, copy_layout

_BYTE = np.dtype("u1")
_PIXELS: dict[int, np.dtype[Any]] = {
    Format.GREY8: _BYTE,
    Format.GREY16: np.dtype("u2"),
    Format.RGB8: np.dtype("3u1"),
    Format.DISPARITY: np.dtype("f4"),
    Format.DEPTH: np.dtype("f4"),
    Format.DEPTH16: np.dtype("u2"),
    Format.CONFIDENCE: _BYTE,
    Format.POINTS: _c.POINT,
}
# A list's header and entry.
_LISTS: dict[int, tuple[np.dtype[np.void], np.dtype[np.void]]] = {
    Format.ORB: (_c.FEATURES, _c.KEYPOINT),
    Format.SIFT: (_c.FEATURES, _c.KEYPOINT),
    Format.MATCHES: (_c.MATCHES, _c.MATCH),
    Format.STATUS: (_c.STATUS, _c.STAGE),
}
_DESCRIPTOR_BYTES: dict[int, int] = {Format.ORB: 32, Format.SIFT: 128}


class Lease(ctypes.c_void_p):
    """A SaccadeFrame pointer. It exists before C fills it in, so no exception can lose a frame."""

    def __init__(self) -> None:
        self._owner = os.getpid()

    # The defaults outlive this module's globals at exit.
    def __del__(self, release: Any = _c.library.saccade_release, getpid: Any = os.getpid) -> None:
        if self.value and self._owner == getpid():  # a forked child must not release its parent's
            release(self)


class _Memory:
    """Read-only bytes for NumPy, which keeps this object as the base of every view of them."""

    __slots__ = ("__array_interface__", "lease")

    def __init__(self, lease: Lease, address: int, size: int) -> None:
        self.lease = lease
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, True),
        }


class Message:
    """One topic's result for one frame. Asking for an array of another format is a TypeError."""

    __slots__ = ("_c", "_layout", "_lease")

    def __init__(self, lease: Lease, message: _c.Message) -> None:
        self._lease = lease
        self._c = message
        self._layout: _c.Layout = message.layout[0]

    def __repr__(self) -> str:
        return f"<saccade.Message {self.topic}: {self.format.name} of frame {self._c.stamp.frame}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a frame cannot be copied or pickled; copy its arrays instead")

    @property
    def topic(self) -> str:
        return str(self._c.topic, "utf-8")

    @property
    def format(self) -> Format:
        return Format(self._layout.format)

    @property
    def layout(self) -> Layout:
        return copy_layout(self._layout)

    @property
    def camera(self) -> Camera:
        return self.layout.camera

    @property
    def publish_ns(self) -> int:
        """On the clock of time.monotonic_ns."""
        return int(self._c.publish_ns)

    @property
    def other_frame(self) -> int:
        """The other frame that went in: the one before for tracks, or a second camera's."""
        return int(self._c.stamp.other_frame)

    @property
    def skew_ns(self) -> int:
        """The second camera's time minus the first's."""
        return int(self._c.stamp.skew_ns)

    @property
    def image(self) -> NDArray[Any]:
        """[height, width], or [height, width, 3] for RGB8. Points have x, y, z, r, g, b and a."""
        pixel = _PIXELS.get(self._layout.format)
        if pixel is None:
            self._refuse("image")
        camera = self._layout.camera
        return self._view((camera.height, camera.width), pixel)

    @property
    def keypoints(self) -> NDArray[np.void]:
        """Records of x, y, size, angle, response and level."""
        return self._entries(_c.KEYPOINT, "keypoints")

    @property
    def descriptors(self) -> NDArray[np.uint8]:
        """[count, 32] for ORB and [count, 128] for SIFT."""
        width = _DESCRIPTOR_BYTES.get(self._layout.format)
        if width is None:
            self._refuse("descriptors")
        offset = _c.FEATURES.itemsize + self._layout.capacity * _c.KEYPOINT.itemsize
        return self._view((self._count(), width), _BYTE, offset)

    @property
    def matches(self) -> NDArray[np.void]:
        """Records of index1, index2, x1, y1, x2, y2, distance, inlier, track, age and point."""
        return self._entries(_c.MATCH, "matches")

    @property
    def stages(self) -> NDArray[np.void]:
        """Of the topic "status": records with the fields of SaccadeStage."""
        return self._entries(_c.STAGE, "stages")

    @property
    def header(self) -> np.void:
        """A copy of a list's header. That of matches has inliers, model and vertical_offset."""
        if self._layout.format not in _LISTS:
            self._refuse("header")
        header: np.void = self._view((1,), _LISTS[self._layout.format][0]).copy()[0]
        return header

    def _refuse(self, what: str) -> NoReturn:
        raise TypeError(f"{self.topic} holds {self.format.name}, which has no {what}")

    def _view(self, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int = 0) -> NDArray[Any]:
        memory = np.asarray(_Memory(self._lease, self._c.data, self._c.bytes))
        return np.ndarray(shape, dtype, memory, offset)

    def _count(self) -> int:
        return int(min(ctypes.c_uint32.from_address(self._c.data).value, self._layout.capacity))

    def _entries(self, entry: np.dtype[np.void], what: str) -> NDArray[np.void]:
        shape = _LISTS.get(self._layout.format)
        if shape is None or shape[1] is not entry:
            self._refuse(what)
        return self._view((self._count(),), entry, shape[0].itemsize)


def _fold(name: str) -> str:
    return name.strip().lower().replace("-", "_")


class Frame:
    """The messages of one camera frame, by position in the reader's address or by topic.

    It stays leased and unchanged for as long as it, a message of it or a view of an array is alive.
    A reader may hold two at once by default, so `.copy()` the arrays that are to be kept.
    """

    __slots__ = ("_messages", "_names", "capture_ns", "number", "skipped", "source_ns")

    def __init__(self, lease: Lease, names: list[str]) -> None:
        frame = _c.Frame.from_address(lease.value or 0)
        messages = frame.messages[: frame.count]
        stamp = messages[0].stamp
        self._names = names
        self._messages = [Message(lease, message) for message in messages]
        #: Counted by the source from 0, dropped frames included.
        self.number: int = stamp.frame
        #: On the clock of time.monotonic_ns.
        self.capture_ns: int = stamp.capture_ns
        #: The recorded time of a replayed frame; otherwise capture_ns.
        self.source_ns: int = stamp.source_ns
        #: Published since this reader's previous frame, and not read.
        self.skipped: int = frame.skipped

    def __repr__(self) -> str:
        return f"<saccade.Frame {self.number}: {', '.join(each.topic for each in self)}>"

    def __len__(self) -> int:
        return len(self._messages)

    def __iter__(self) -> Iterator[Message]:
        return iter(self._messages)

    def __getitem__(self, key: int | str) -> Message:
        if not isinstance(key, str):
            return self._messages[key]
        if key in self._names:
            return self._messages[self._names.index(key)]
        for name, message in zip(self._names, self._messages):
            if _fold(key) in (_fold(name), _fold(message.topic)):
                return message
        raise KeyError(f"{key} is not among this reader's topics: {', '.join(self._names)}")

    @property
    def depth(self) -> NDArray[np.float32]:
        """The first DEPTH message's metres. NaN is unknown and +inf is beyond range."""
        for message in self._messages:
            if message.format is Format.DEPTH:
                return message.image
        raise TypeError(f"none of this reader's topics holds DEPTH: {', '.join(self._names)}")
