"""Times what Python spends on a frame that is already there: read, make the array, release.

With a pipeline running:  python3 bench/python_reader.py [PIPELINE/DEPTH_TOPIC]
"""

import statistics
import sys
import time

import saccade

SAMPLES = 100


def time_one(reader: saccade.Reader) -> int:
    """Nanoseconds, with caches as cold as after any wait."""
    while True:
        time.sleep(0.01)
        start = time.perf_counter_ns()
        try:
            _ = reader.read(0).depth.shape
        except TimeoutError:
            continue
        return time.perf_counter_ns() - start


def main() -> None:
    with saccade.Reader(sys.argv[1] if len(sys.argv) > 1 else "demo/stereo.depth") as reader:
        times = [time_one(reader) for _ in range(SAMPLES)]
    print(f"read, view and release, C's share included: {statistics.median(times) / 1000:.1f} us")


if __name__ == "__main__":
    main()
