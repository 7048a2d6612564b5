"""Reads a running Saccade pipeline's results as NumPy arrays, with no copy.

>>> import saccade
>>> for frame in saccade.Reader("demo/stereo.depth"):
...     print(frame.number, frame.depth[180, 320], "metres")
"""

from ._errors import EndOfInput, PipelineStopped, SourceLost, TooManyFrames
from ._layout import Camera, Format, Layout, Lens
from ._native import Frame, Message, Reader, pipelines, topics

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
