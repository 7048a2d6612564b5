"""What the C module calls for everything that need not be quick."""

from __future__ import annotations

import errno
import logging
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._errors import EndOfInput, PipelineStopped, SourceLost, TooManyFrames
from ._layout import Camera, Format, Layout, Lens

if TYPE_CHECKING:
    from ._native import Frame, Message

_EXCEPTIONS: dict[int, type[OSError]] = {
    errno.ENOLINK: SourceLost,
    errno.ECONNRESET: PipelineStopped,
    errno.ENODATA: EndOfInput,
    errno.ENOBUFS: TooManyFrames,
}


def fail(code: int, reason: bytes) -> NoReturn:
    text = reason.decode(errors="replace")
    if code == errno.ENOBUFS:
        text += ". An array holds its frame: keep array.copy() instead"
    raise _EXCEPTIONS.get(code, OSError)(code, text)


def warn(reason: bytes) -> None:
    logging.getLogger("saccade").warning("%s; waiting", reason.decode(errors="replace"))


def refuse(topic: str, form: int, what: str) -> NoReturn:
    raise TypeError(f"{topic} holds {Format(form).name}, which has no {what}")


def topic_names(address: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in address.partition("/")[2].split(","))


def _fold(name: str) -> str:
    return name.lower().replace("-", "_")


def find_message(frame: Frame, names: tuple[str, ...], key: str) -> Message:
    for name, message in zip(names, frame):
        if _fold(key) in (_fold(name), _fold(message.topic)):
            return message
    raise KeyError(f"{key} is not among this reader's topics: {', '.join(names)}")


def record(size: int, fields: list[tuple[str, str, int]]) -> np.dtype[Any]:
    names, formats, offsets = zip(*fields)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def copy_first(records: NDArray[np.void]) -> object:
    return records.copy()[0]


def camera(
    width: int,
    height: int,
    lens: int,
    rectified: int,
    intrinsics: tuple[float, float, float, float],
    distortion: bytes,
    rotation: bytes,
    translation: bytes,
    baseline: float,
) -> Camera:
    return Camera(
        width,
        height,
        Lens(lens),
        bool(rectified),
        *intrinsics,
        np.frombuffer(distortion),
        np.frombuffer(rotation).reshape(3, 3),
        np.frombuffer(translation),
        baseline,
    )


def layout(form: int, capacity: int, depth_unit: float, its_camera: Camera) -> Layout:
    return Layout(Format(form), capacity, depth_unit, its_camera)
