"""The C reader library, and the structs of its headers."""

import ctypes
import importlib.util
from ctypes import (
    POINTER,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint,
    c_uint32,
    c_uint64,
    c_void_p,
)

import numpy as np

NEWEST = 1
MAX_TOPICS = 65
Name = c_char * 64


class Camera(ctypes.Structure):
    _fields_ = (
        *((name, c_uint32) for name in ("width", "height", "lens", "rectified")),
        *((name, c_double) for name in ("fx", "fy", "cx", "cy")),
        ("distortion", c_double * 8),
        ("rotation", c_double * 9),
        ("translation", c_double * 3),
        ("baseline", c_double),
    )


class Layout(ctypes.Structure):
    _fields_ = (
        ("format", c_uint32),
        ("capacity", c_uint32),
        ("depth_unit", c_double),
        ("camera", Camera),
    )


class Stamp(ctypes.Structure):
    _fields_ = (
        ("frame", c_uint64),
        ("capture_ns", c_int64),
        ("source_ns", c_int64),
        ("other_frame", c_uint64),
        ("skew_ns", c_int64),
    )


class Message(ctypes.Structure):
    _fields_ = (
        ("topic", c_char_p),
        ("layout", POINTER(Layout)),
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("stamp", Stamp),
        ("publish_ns", c_int64),
    )


class Frame(ctypes.Structure):
    _fields_ = (("messages", POINTER(Message)), ("count", c_size_t), ("skipped", c_uint64))


class Topic(ctypes.Structure):
    _fields_ = (("name", Name), ("layout", Layout), ("source", c_int32), ("readers", c_uint32))


def _record(size: int, /, **fields: object) -> np.dtype[np.void]:
    """Fields that follow each other, and then whatever is reserved."""
    spec = {"names": list(fields), "formats": list(fields.values()), "itemsize": size}
    record: np.dtype[np.void] = np.dtype(spec)  # type: ignore[call-overload, unused-ignore]
    return record


POINT = _record(16, x="f4", y="f4", z="f4", r="u1", g="u1", b="u1", a="u1")
FEATURES = _record(32, count="u4")
KEYPOINT = _record(32, x="f4", y="f4", size="f4", angle="f4", response="f4", level="u4")
MATCHES = _record(
    96,
    count="u4",
    inliers="u4",
    model_kind="u4",
    vertical_offset="f4",
    model="(3,3)f8",
    max_error="f4",
)
MATCH = _record(
    56,
    index1="u4",
    index2="u4",
    x1="f4",
    y1="f4",
    x2="f4",
    y2="f4",
    distance="f4",
    inlier="u4",
    track="u8",
    age="u4",
    point="3f4",
)
STATUS = _record(112, count="u4", readers="u4", uptime_ns="i8", device="S96")
STAGE = _record(
    136,
    name="S32",
    type="S32",
    state="u4",
    rate_hz="f4",
    device_ms="f4",
    age_p50_ms="f4",
    age_p99_ms="f4",
    readers="u4",
    frames="u8",
    drops="5u8",
)


def _load() -> ctypes.CDLL:
    spec = importlib.util.find_spec("saccade._client")
    if spec is None:
        raise ImportError("saccade's C library is not built: run `pip install` on the checkout")
    loaded = ctypes.CDLL(spec.origin)
    for name, result, *arguments in (
        ("open", c_int, POINTER(c_void_p), c_char_p, c_uint),
        ("close", None, c_void_p),
        ("read", c_int, c_void_p, POINTER(c_void_p), c_int),
        ("release", None, c_void_p),
        ("error", c_char_p),
        ("descriptor", c_int, c_void_p),
        ("list_pipelines", c_int, POINTER(Name), c_int),
        ("list_topics", c_int, c_char_p, POINTER(Topic), c_int, c_int),
    ):
        function = getattr(loaded, f"saccade_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
