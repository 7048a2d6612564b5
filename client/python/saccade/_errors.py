"""Why there is no frame, where Python has no exception of its own for that."""


class SourceLost(OSError):
    """The pipeline lost its camera, and is reopening it. Read again."""


class PipelineStopped(ConnectionResetError):
    """The pipeline stopped or died. Read again: frames resume when it is back."""


class EndOfInput(OSError):
    """The pipeline's input ended, and its last frame has been read."""


class TooManyFrames(OSError):
    """The reader holds all the frames it may. Drop or copy the arrays of an earlier one."""
