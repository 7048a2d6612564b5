"""The reader, its exceptions, and the lists of what there is to read."""

from __future__ import annotations

import ctypes
import errno
import logging
import math
import os
import threading
import time
import weakref

from . import _c
from ._frame import Frame, Lease
from ._layout import Layout, copy_layout

_log = logging.getLogger("saccade")
_TICK_S = 0.1  # how long a wait can keep close() in another thread waiting
_PATIENCE_S = 2.0
_MAX_PIPELINES = 1024


class SourceLost(OSError):
    """The pipeline lost its camera, and is reopening it. Read again."""


class PipelineStopped(ConnectionResetError):
    """The pipeline stopped or died. Read again: frames resume when it is back."""


class EndOfInput(OSError):
    """The pipeline's input ended, and its last frame has been read."""


class TooManyFrames(OSError):
    """The reader holds all the frames it may. Drop or copy the arrays of an earlier one."""


_EXCEPTIONS: dict[int, type[OSError]] = {
    errno.ENOLINK: SourceLost,
    errno.ECONNRESET: PipelineStopped,
    errno.ENODATA: EndOfInput,
    errno.ENOBUFS: TooManyFrames,
}


def _check(result: int) -> int:
    if result >= 0:
        return result
    text = _c.library.saccade_error().decode(errors="replace")
    if result == -errno.ENOBUFS:
        text += ". An array holds its frame: keep array.copy() instead"
    raise _EXCEPTIONS.get(-result, OSError)(-result, text)


def _close(handle: ctypes.c_void_p, owner: int) -> None:
    if owner == os.getpid():  # a forked child must not end its parent's subscription
        _c.library.saccade_close(handle)
    handle.value = None


class Reader:
    """Reads "PIPELINE/TOPIC", or "PIPELINE/TOPIC,TOPIC" for several topics of the same frames.

    It waits for the pipeline to appear and follows it through restarts. Iterating gives frames until
    the input ends, and logs interruptions as warnings. With `newest`, it never holds a replay back.
    """

    def __init__(self, address: str, *, newest: bool = False) -> None:
        self._names = [name.strip() for name in address.partition("/")[2].split(",")]
        self._handle = ctypes.c_void_p()
        self._lock = threading.RLock()
        self._closed = False
        self._finalizer = weakref.finalize(self, _close, self._handle, os.getpid())
        self._finalizer.atexit = False  # a daemon thread may still be reading
        _check(_c.library.saccade_open(self._handle, address.encode(), _c.NEWEST if newest else 0))

    def read(self, timeout: float | None = None) -> Frame:
        """The next frame, waiting for up to `timeout` seconds.

        Raises TimeoutError, SourceLost, PipelineStopped, EndOfInput, TooManyFrames, or another
        OSError if the pipeline refuses. The reader stays usable after each.
        """
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        lease = Lease()
        while True:
            left = max(deadline - time.monotonic(), 0)
            self._require_open()
            with self._lock:
                self._require_open()
                result = _c.library.saccade_read(
                    self._handle, lease, math.ceil(1000 * min(left, _TICK_S))
                )
            if result != -errno.EINTR and (result != -errno.ETIMEDOUT or left <= _TICK_S):
                _check(result)
                return Frame(lease, self._names)

    def fileno(self) -> int:
        """For select or asyncio. When it is readable call read(0), which may still time out."""
        with self._lock:
            self._require_open()
            return _check(_c.library.saccade_descriptor(self._handle))

    def close(self) -> None:
        """Frames stay valid. A read in another thread raises ValueError."""
        self._closed = True
        with self._lock:
            self._finalizer()

    def _require_open(self) -> None:
        if self._closed:
            raise ValueError("the reader is closed")

    def __enter__(self) -> Reader:  # noqa: PYI034 - typing.Self needs Python 3.11
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Reader:
        return self

    def __next__(self) -> Frame:
        patience: float | None = _PATIENCE_S
        while True:
            try:
                return self.read(patience)
            except EndOfInput:
                raise StopIteration from None
            except (TimeoutError, SourceLost, PipelineStopped) as notice:
                _log.warning("%s; waiting", notice.strerror)
                patience = None


def pipelines() -> list[str]:
    """The names of the running pipelines that this user can see."""
    names = (_c.Name * _MAX_PIPELINES)()
    count = _check(_c.library.saccade_list_pipelines(names, len(names)))
    return [name.value.decode() for name in names[:count]]


def topics(pipeline: str, timeout: float = _PATIENCE_S) -> dict[str, Layout]:
    """What a pipeline publishes. Raises ConnectionRefusedError if it is not running."""
    found = (_c.Topic * _c.MAX_TOPICS)()
    timeout_ms = math.ceil(1000 * timeout)
    count = _check(_c.library.saccade_list_topics(pipeline.encode(), found, len(found), timeout_ms))
    return {topic.name.decode(): copy_layout(topic.layout) for topic in found[:count]}
