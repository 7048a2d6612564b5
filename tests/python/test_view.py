"""`saccade view`: its server through HTTP, and its page in Chromium."""

import http.client
import io
import shutil
import signal
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
import saccade
from browser import Browser
from PIL import Image
from processes import CAMERA_ONLY, PATIENCE_S, SACCADE, run, wait_for


@pytest.fixture
def view(start):
    def start_view(*words):
        process = start("view", "--port", "0", *words)
        return process, process.stdout.readline().split()[-1]

    return start_view


def status_of(url, path, method="GET", host=None):
    place = urlsplit(url).netloc
    connection = http.client.HTTPConnection(place, timeout=PATIENCE_S)
    connection.request(method, path, headers={"Host": host or place})
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_over_ssh_it_says_how_to_reach_it(view, monkeypatch, capfd):
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.2 22")
    _, url = view("demo")
    assert status_of(url, "/") == 200
    said, port = capfd.readouterr().err, urlsplit(url).port
    assert "no pipeline named demo" in said and f"ssh -L {port}:127.0.0.1:{port}" in said


def test_it_answers_only_to_its_own_names(view):
    process, url = view("demo", "--allow-host", "robot.test", "--allow-host", "rover.test:8080")
    assert url.startswith("http://127.0.0.1:")
    for host in (None, "LocalHost:9", "[::1]:80", "robot.test", f"{socket.gethostname()}.local"):
        assert status_of(url, "/", host=host) == 200
    assert status_of(url, "/", host="rover.test:8080") == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1:80@other.test", "192.0.2.1", "["):
        assert status_of(url, "/frame", host=host) == 403
    assert status_of(url, "/", "POST") == 405
    assert status_of(url, "/../etc/passwd") == 404
    assert status_of(url, "/frame?camera=999") == 400
    taken = run(SACCADE, "view", "demo", "--port", str(urlsplit(url).port), status=1)
    assert "--port" in taken.stderr
    process.terminate()
    assert process.wait() == 0


def test_mistakes_are_explained():
    assert "no pipeline is running" in run(SACCADE, "view", status=2).stderr
    assert "no pipeline's name" in run(SACCADE, "view", "demo/depth", status=2).stderr
    assert "no IP address" in run(SACCADE, "view", "demo", "--address", "robot", status=2).stderr


def test_it_reads_only_while_a_page_asks(pipeline, view):
    pipeline(CAMERA_ONLY)
    wait_for(saccade.pipelines)
    _, url = view()
    wait_for(lambda: status_of(url, "/frame") == status_of(url, "/value?x=63&y=47") == 200)
    for query in ("x=64", "y=48", "x=-1", "x=1e9", "message=1", "camera=1"):
        assert status_of(url, f"/value?{query}") == 404
    status = saccade.Reader("bare/status")
    wait_for(lambda: status.read()[0].header["readers"] == 0)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = shutil.which("chromium")
    if not program:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.call("Page.navigate", url="about:blank")
    errors, chromium.errors = chromium.errors, []
    assert not errors


def titles(browser):
    return browser.evaluate("[...document.querySelectorAll('figure')].map(f => f.dataset.title)")


def shown(browser, title):
    """A panel's pixels on the screen."""
    box = browser.box(f"[data-title='{title}'] canvas")
    screen = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    return screen.crop((box["left"], box["top"], box["right"], box["bottom"]))


def test_the_page_shows_what_a_reader_reads(demo, view, browser):
    viewer, url = view("demo")
    browser.call("Page.navigate", url=url)
    browser.wait_for_text("#state", "no pipeline named demo")

    # One frame, which both the page and this reader get.
    demo("--frames", "1", "--set", "wait_for_readers=2")
    frame = saccade.Reader("demo/stereo.depth,rectify.left").read()
    assert "Stale" in browser.wait_for_text("#state", "s old; the input of the pipeline demo ended")
    assert titles(browser) == [
        "rectify.left",
        "stereo.depth",
        "stereo.confidence",
        "tracks",
        "rectification check",
    ]
    assert browser.text("#hints") == ""

    browser.point_at("[data-title='stereo.depth'] canvas", 0.5, 0.8)
    note = browser.wait_for_text("[data-title='stereo.depth'] output", " m at ")
    metres, _, _, x, y = note.replace(",", "").split()
    assert (int(x), int(y)) == pytest.approx((160, 144), abs=1)
    assert float(metres) == pytest.approx(frame.depth[int(y), int(x)], rel=0.006)

    left = np.array(shown(browser, "rectify.left").resize((320, 180)))[..., 0]
    assert np.corrcoef(left.ravel(), frame[1].image.ravel())[0, 1] > 0.8
    # The floor at the bottom is nearer, and so redder, than the wall at the top.
    depth = np.array(shown(browser, "stereo.depth"), int)
    redness = np.median(depth[..., 0] - depth[..., 2], axis=1)
    assert redness[-10] > redness[10] + 20
    assert browser.text("[data-title='stereo.depth'] .ticks").split()[-1] == "∞"

    viewer.terminate()
    browser.wait_for_text("#state", "saccade view does not answer")


def test_the_page_follows_a_freeze_and_a_restart(pipeline, demo, view, browser):
    first = pipeline(CAMERA_ONLY, "--set", "name=demo")
    browser.call("Page.navigate", url=view("demo")[1])
    browser.wait_for_text("#state", "Live")
    browser.wait_for_text("table", "synthetic")
    assert titles(browser) == ["camera.left"] and "stereo.depth" in browser.text("#hints")
    first.send_signal(signal.SIGSTOP)
    browser.wait_for_text("#state", "Stale")
    first.kill()
    first.wait()
    demo()
    browser.wait_for_text("#panels", "rectification check")
    wait_for(lambda: int(browser.text("[data-title=tracks] output").split()[0]) > 50)


def test_the_page_switches_between_cameras(pipeline, view, browser):
    pipeline("""
name: two
stages:
  front: {type: synthetic, size: 64x48}
  back:  {type: synthetic, size: 96x64}
  orb:   {type: orb, input: back.left}
publish: [front.left, back.left, orb]
""")
    browser.call("Page.navigate", url=view("two")[1])
    browser.wait_for_text("#panels", "front.left")
    browser.evaluate("byId('camera').selectedIndex = 1")
    browser.evaluate("byId('camera').dispatchEvent(new Event('change'))")
    browser.wait_for_text("#panels", "features")
    assert titles(browser) == ["back.left", "orb"]
