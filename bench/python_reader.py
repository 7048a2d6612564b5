"""Times what Python spends on a frame that is already there: read it, make the array, release it.

With a pipeline running:  python3 bench/python_reader.py [PIPELINE/DEPTH_TOPIC]

Each try follows a sleep, so the caches are as cold as after any wait for a camera.
"""

import statistics
import sys
import time

import saccade

SAMPLES = 200
PAUSE_S = 0.01


def time_one(reader: saccade.Reader) -> int:
    while True:
        time.sleep(PAUSE_S)
        start = time.perf_counter_ns()
        try:
            _ = reader.read(0).depth.shape
        except TimeoutError:
            continue
        return time.perf_counter_ns() - start


def main() -> None:
    with saccade.Reader(sys.argv[1] if len(sys.argv) > 1 else "demo/stereo.depth") as reader:
        times = [time_one(reader) for _ in range(SAMPLES)]
    print(f"{statistics.median(times) / 1000:.1f} us a frame, C's share included")


if __name__ == "__main__":
    main()
