"""Reads a running Saccade pipeline's results as NumPy arrays, with no copy.

>>> import saccade
>>> for frame in saccade.Reader("demo/stereo.depth"):
...     print(frame.number, frame.depth[180, 320], "metres")
"""

from ._frame import Frame, Message
from ._layout import Camera, Format, Layout, Lens
from ._reader import (
    EndOfInput,
    PipelineStopped,
    Reader,
    SourceLost,
    TooManyFrames,
    pipelines,
    topics,
)

__all__ = [
    "Camera",
    "EndOfInput",
    "Format",
    "Frame",
    "Layout",
    "Lens",
    "Message",
    "PipelineStopped",
    "Reader",
    "SourceLost",
    "TooManyFrames",
    "pipelines",
    "topics",
]
