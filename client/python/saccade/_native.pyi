from collections.abc import Iterator
from typing import Any, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ._layout import Camera, Format, Layout

@final
class Message:
    """One topic's result for one frame. Asking for an array of another format is a TypeError."""

    @property
    def topic(self) -> str: ...
    @property
    def format(self) -> Format: ...
    @property
    def layout(self) -> Layout: ...
    @property
    def camera(self) -> Camera: ...
    @property
    def publish_ns(self) -> int:
        """On the clock of time.monotonic_ns."""
    @property
    def other_frame(self) -> int:
        """The other frame that went in: the one before for tracks, or a second camera's."""
    @property
    def skew_ns(self) -> int:
        """The second camera's time minus the first's."""
    @property
    def image(self) -> NDArray[Any]:
        """[height, width], or [height, width, 3] for RGB8. Points have x, y, z, r, g, b and a."""
    @property
    def keypoints(self) -> NDArray[Any]:
        """Records of x, y, size, angle, response and level."""
    @property
    def descriptors(self) -> NDArray[np.uint8]:
        """[count, 32] for ORB and [count, 128] for SIFT."""
    @property
    def matches(self) -> NDArray[Any]:
        """Records of index1, index2, x1, y1, x2, y2, distance, inlier, track, age and point."""
    @property
    def stages(self) -> NDArray[Any]:
        """Of the topic "status": records with the fields of SaccadeStage."""
    @property
    def header(self) -> np.void:
        """A copy of the SaccadeMatches or SaccadeStatus that comes before the records."""

@final
class Frame:
    """The messages of one camera frame, by position in the reader's address or by topic.

    It stays leased and unchanged for as long as it, a message of it or a view of an array is alive.
    A reader may hold two at once by default, so `.copy()` the arrays that are to be kept.
    """

    @property
    def number(self) -> int:
        """Counted by the source from 0, dropped frames included."""
    @property
    def capture_ns(self) -> int:
        """On the clock of time.monotonic_ns."""
    @property
    def source_ns(self) -> int:
        """The recorded time of a replayed frame; otherwise capture_ns."""
    @property
    def skipped(self) -> int:
        """Published since this reader's previous frame, and not read."""
    @property
    def depth(self) -> NDArray[np.float32]:
        """The first DEPTH message's metres. NaN is unknown and +inf is beyond range."""
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Message]: ...
    def __contains__(self, topic: object, /) -> bool: ...
    def __getitem__(self, key: int | str, /) -> Message: ...

@final
class Reader:
    """Reads "PIPELINE/TOPIC", or "PIPELINE/TOPIC,TOPIC" for several topics of the same frames.

    It waits for the pipeline to appear and follows it through restarts. Iterating gives frames
    until the input ends, and logs interruptions. With `newest`, it never holds a replay back.
    """

    def __new__(cls, address: str, *, newest: bool = False) -> Self: ...
    def read(self, timeout: float | None = None) -> Frame:
        """The next frame, waiting for up to `timeout` seconds.

        Raises TimeoutError, SourceLost, PipelineStopped, EndOfInput, TooManyFrames, or another
        OSError if the pipeline refuses. The reader stays usable after each.
        """
    def fileno(self) -> int:
        """For select or asyncio. When it is readable call read(0), which may still time out."""
    def close(self) -> None:
        """Frames stay valid. A read in another thread raises ValueError."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Frame: ...

def pipelines() -> list[str]:
    """The names of the running pipelines that this user can see."""

def topics(pipeline: str, timeout: float = 2) -> dict[str, Layout]:
    """What a pipeline publishes. Raises ConnectionRefusedError if it is not running."""
