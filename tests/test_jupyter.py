"""lmbake in a real kernel, and the tuner in real JupyterLab."""

import json
import re
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pytest
from chromium import new_page
from consumer import File
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.unsanitised]
ROOT = Path(__file__).parents[1]
#: In seconds. Only a failure waits so long.
PATIENCE = 180
FLOOR = """
import lmbake
from lmbake.shapes import box, quad

floor = lmbake.Object(quad((-2, 0, 2), (4, 0, 0), (0, 0, -4)), name="floor")
scene = lmbake.Scene([floor, box((-1, 0.2, -1), (0, 1, 0))], [lmbake.Sun()], sky=(0.1, 0.1, 0.1))
result = lmbake.bake(scene, size=128, rays=4, layers={"sun": "sun"})
"""
KERNEL_IS_READY = """() => {
  const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
  return context?.isReady && context.session?.kernel?.connectionStatus === "connected"
    && context.kernelDisplayStatus !== "initializing";
}"""
#: What an image element shows, shrunk. Screenshots are slow without a GPU.
PIXELS = """async (image) => {
  await image.decode().catch(() => {});
  const context = new OffscreenCanvas(16, 16).getContext("2d", { willReadFrequently: true });
  context.drawImage(image, 0, 0, 16, 16);
  return [...context.getImageData(0, 0, 16, 16).data];
}"""


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Keeps Jupyter from the user's settings and kernels."""
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / ".jupyter"))


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.ipynb")), ids=lambda path: path.stem)
def test_the_examples_run_without_complaint(path, tmp_path):
    shutil.copytree(path.parent, folder := tmp_path / "examples")
    book = nbformat.read(path, 4)
    NotebookClient(book, timeout=PATIENCE, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    # An error in a `_repr_html_` does not stop its cell.
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert re.search("image/(png|jpeg|gif)", json.dumps(outputs)), "it shows no picture"


@pytest.mark.parametrize(
    "call", ["lmbake.bake(scene, size=1024, rays=60000)", "result.refine(60000)"]
)
def test_a_bake_shows_a_bar_and_an_interrupt_keeps_the_earlier_result(call):
    manager, client = start_new_kernel()
    shown = []

    def run(code):
        return client.execute_interactive(code, output_hook=watch, timeout=PATIENCE)["content"]

    def watch(message):
        if message["msg_type"] == "update_display_data":
            shown.append(message["content"]["data"].get("text/html", ""))
            if len(shown) == 3:
                manager.interrupt_kernel()

    try:
        assert run(f"import lmbake.progress as p; p.QUIET_SECONDS = 99\n{FLOOR}")["status"] == "ok"
        reply = run(f"p.QUIET_SECONDS = 1; earlier = result; result = {call}")
        assert reply["ename"] == "KeyboardInterrupt"
        assert "<progress" in shown[0]
        assert shown[-1] == ""
        # No thread goes on tracing.
        waiting = "[t.join() for t in threading.enumerate() if t.name.startswith('ThreadPool')]"
        assert run(f"import threading; {waiting}; assert result is earlier")["status"] == "ok"
        assert run("assert result.refine().summary.rays == 8")["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def until(test):
    end = time.monotonic() + PATIENCE
    while not (found := test()):
        assert time.monotonic() < end
        time.sleep(0.1)
    return found


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook in a JupyterLab that looks for no news, updates or extensions."""
    code = FLOOR + "lmbake.tune(result, lmbake.Camera((1, 3, 3), (0, 0, 0)))"
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=kernel)
    nbformat.write(book, tmp_path / "tune.ipynb")
    token = secrets.token_hex()
    command = [
        sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1",
        "--port=0", f"--IdentityProvider.token={token}", "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly", "--LanguageServerManager.autodetect=False",
        "--expose-app-in-browser",
    ]  # fmt: skip
    with subprocess.Popen(command, cwd=tmp_path) as server:
        try:
            files = tmp_path / ".jupyter"
            until(lambda: server.poll() is not None or list(files.glob("jpserver-*-open.html")))
            address = json.loads(next(files.glob("jpserver-*.json")).read_text())["url"]
            yield f"{address}doc/tree/tune.ipynb?token={token}"
        finally:
            server.terminate()


def test_the_tuner_in_jupyterlab(lab, browser, tmp_path):
    page = new_page(browser, 1400, 1300)
    page.set_default_timeout(1000 * PATIENCE)
    expect.set_options(timeout=1000 * PATIENCE)
    page.goto(lab)
    # The toolbar says "idle" before there is a kernel to run a cell.
    page.wait_for_function(KERNEL_IS_READY, polling=200)
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    view, atlas = (page.get_by_alt_text(name) for name in ("the baked scene", "the atlas"))
    output = page.locator(".jp-OutputArea").first

    def shown(image):
        pixels = until(lambda: any(found := image.evaluate(PIXELS)) and found)
        return np.reshape(pixels, (-1, 4))[:, :3]

    def changes(image, action, measure=np.abs):
        """Waits until the picture on the screen has changed by some levels, on average."""
        before = shown(image)
        action()
        until(lambda: measure(shown(image) - before).mean() > 4)

    def drag(element, start, end):
        box = element.bounding_box()
        for (x, y), button in ((start, page.mouse.down), (end, page.mouse.up)):
            page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            button()

    def slide(label, start, end):
        slider = page.locator(".widget-slider", has_text=label).locator(".noUi-base")
        drag(slider, (start, 0.5), (end, 0.5))

    changes(view, lambda: slide("Exposure", 0.5, 0.625), np.positive)
    expect(output).to_contain_text("exposure=1.0")
    changes(view, lambda: drag(view, (0.5, 0.5), (0.3, 0.5)))
    changes(atlas, lambda: (atlas.hover(), page.mouse.wheel(0, -300)))
    curve = page.get_by_label("Tone curve")
    changes(view, lambda: drag(curve, (0.5, 0.5), (0.8, 0.7)), np.negative)
    expect(output).to_contain_text("curve=")
    page.get_by_role("button", name="Straighten the curve").click()
    expect(output).not_to_contain_text("curve=")
    slide("sun", 0.25, 0.5)
    expect(output).to_contain_text("'sun': (2.0, 2.0, 2.0)")
    page.get_by_role("button", name="Add rays").click()
    expect(output).to_contain_text("8 rays a texel")
    page.get_by_label("Before and after", exact=True).check()
    expect(page.get_by_alt_text("before").first).to_be_visible()
    output.get_by_role("button", name="Save", exact=True).click()
    expect(output).to_contain_text("Saved")
    page.screenshot(path=tmp_path / "tuner.png")

    # The sun twice and the sky, which the box hardly hides there, all a stop brighter.
    light = File(tmp_path / "baked.glb").irradiance((1.8, 0, 1.8), name="floor")
    np.testing.assert_allclose(light, 2 * (2 + 0.1 * np.pi), rtol=0.02)
    assert not page.outside
