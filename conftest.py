import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SENSAUG_DATA")
    if not folder or not Path(folder, "paper-mill").is_dir():
        pytest.skip("needs the real data sets: point SENSAUG_DATA at them")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSAUG_CACHE", str(tmp_path_factory.mktemp("cache")))
        if folder := os.environ.get("SENSAUG_DATA"):
            patch.setenv("SENSAUG_DATA", str(Path(folder).resolve()))
        yield


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a command line in a scratch folder, as a user with the environment activated would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def run(line, status=0):
        done = subprocess.run(shlex.split(line), capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def check_page(browser):
    """Checks that a page stands alone, fits a phone and shows nothing raw. Returns it, open in the browser."""
    context = browser.new_context()

    def check(path):
        path, page, requests, errors = Path(path).resolve(), context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(path.as_uri())
        assert requests == [path.as_uri()] and errors == [] and page.locator("script").count() == 0
        assert path.stat().st_size < 3_000_000
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
        anchors = page.evaluate("[...document.querySelectorAll('nav a')].map(a => decodeURIComponent(a.hash.slice(1)))")
        assert anchors == page.evaluate("[...document.querySelectorAll('nav ~ h2[id]')].map(heading => heading.id)")
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert not re.search(r"Traceback|Warning:|job/s|\bnan\b| at 0x|(?<![\w:/.])/\w+/\w+", page.inner_text("body"))
        return page

    yield check
    context.close()
