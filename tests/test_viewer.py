"""`lmbake view`: what its server gives and refuses, and what its page shows."""

import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread

import changing
import numpy as np
import pytest
import yard
from chromium import new_page
from consumer import File
from PIL import Image
from props import Gltf, floor, image_file, sunlit_floor, terrain
from yard import ALBEDO, BAKED, LIGHT, SHINY, UNBAKED, error

import lmbake
from lmbake.viewer import assets
from lmbake.viewer.server import Server

ROOT = Path(__file__).parents[1]


def in_browser(test):
    return pytest.mark.slow(pytest.mark.unsanitised(test))


@contextmanager
def running(path):
    with Server(path) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def get(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read()


@pytest.fixture
def server(tmp_path):
    with running(sunlit_floor().write(tmp_path / "scene.gltf")) as server:
        server.get = lambda path, **headers: get(server.server_address[1], path, **headers)
        yield server


def test_it_listens_on_loopback_and_answers_to_no_other_name(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    for path in ("/", "/scene.glb", "/status", "/page/main.js"):
        for host in ("localhost", "LOCALHOST:8000", "127.0.0.1:1"):
            assert server.get(path, Host=host)[0] == 200
        for host in ("", "example.test", "localhost.example.test:80", "127.0.0.1.example.test"):
            assert server.get(path, Host=host)[0] == 403


def test_it_serves_only_the_scene_and_its_own_files(server, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    paths = [
        "/other.txt",
        "/../other.txt",
        "/page/../server.py",
        "/page/%2e%2e/server.py",
        "/page/",
    ]
    paths += ["/lmbake/../package.json", "/three/package.json", f"/{tmp_path}/other.txt"]
    assert {server.get(path)[0] for path in paths} == {404}
    for path, file in assets.own_files().items():
        assert server.get(path) == (200, file.read_bytes())


def test_files_beside_a_gltf_are_packed_into_the_scene(server, tmp_path):
    gltf, picture = sunlit_floor(), image_file([[(1, 2, 3)]])
    root = gltf.finished() | {"images": [{"uri": "a%20b.png"}]}
    root["buffers"][0]["uri"] = "data.bin"
    (tmp_path / "data.bin").write_bytes(gltf.data)
    (tmp_path / "a b.png").write_bytes(picture)
    server.scene.write_text(json.dumps(root))
    (packed := tmp_path / "packed.glb").write_bytes(server.get("/scene.glb")[1])
    assert File(packed).image(0) == picture
    assert np.ptp(File(packed).surfaces[0].corners) == 4

    root["images"] = [{"uri": "data.bin"}]
    server.scene.write_text(json.dumps(root))
    status, body = server.get("/scene.glb")
    assert status == 409
    assert b"is not an image" in body


def test_bad_files_and_ports_are_refused(server, tmp_path):
    (tmp_path / "bad.glb").write_text("not a scene")
    for path, port, message in (
        (tmp_path / "none.glb", 0, "no such file"),
        (tmp_path / "bad.glb", 0, "not a glTF file"),
        (server.scene, 70000, "from 0 to 65535"),
        (server.scene, server.server_address[1], "cannot listen"),
    ):
        with pytest.raises(lmbake.BakeError, match=message):
            Server(path, port)


def test_without_three_the_page_names_the_pinned_version(tmp_path, monkeypatch):
    assert "https:" not in assets.index_page()
    installed = json.loads((ROOT / "node_modules/three/package.json").read_text())["version"]
    (tmp_path / "web").symlink_to(ROOT / "web")
    monkeypatch.setattr(assets, "SCRIPTS", tmp_path)
    assert f'"https://cdn.jsdelivr.net/npm/three@{installed}/build/' in assets.index_page()


@pytest.mark.slow
def test_the_command_prints_its_address_and_stops_on_ctrl_c(tmp_path):
    path = sunlit_floor().write(tmp_path / "scene.gltf")
    command = [sys.executable, "-m", "lmbake", "view", path, "--no-browser"]
    # A test run in the background ignores SIGINT, and so would its child.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True, preexec_fn=heed) as run:
        try:
            port = int(run.stdout.readline().partition("127.0.0.1:")[2].partition("/")[0])
            assert json.loads(get(port, "/status")[1])["name"] == "scene.gltf"
        finally:
            run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=30)[1]


class Viewer:
    """The page, at the size of the yard, with the panel out of the way."""

    def __init__(self, browser, url):
        self.page = page = new_page(browser, yard.WIDTH, yard.HEIGHT)
        page.goto(url)
        page.add_style_tag(content="details, #message { opacity: 0; pointer-events: none }")
        page.wait_for_selector("body[aria-busy=false]", state="attached")

    def stage(self, code):
        return self.page.evaluate(f"import('/page/main.js').then(({{ stage }}) => {code})")

    def look_down(self):
        """From so far away that there is no perspective to speak of."""
        fov = np.degrees(2 * np.arctan(yard.ROWS / 2 / 500))
        self.stage(f"""{{
            stage.camera.position.set({yard.COLUMNS / 2}, 500, {yard.ROWS / 2});
            stage.camera.rotation.set(-Math.PI / 2, 0, 0);
            stage.camera.fov = {fov};
            stage.redraw();
        }}""")

    def next_frame(self):
        self.stage("new Promise((done) => stage.addEventListener('frame', () => done()))")

    def picture(self, view=None, stops=0):
        if view:
            self.page.get_by_label("View").select_option(view)
        self.page.get_by_label("Exposure").fill(str(stops))
        self.next_frame()
        image = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        return yard.linear(np.asarray(image) / 255)

    def position(self):
        return np.array(self.stage("stage.camera.position.toArray()"))

    def drag(self):
        self.page.mouse.move(60, 50)
        self.page.mouse.down()
        self.page.mouse.move(80, 50, steps=2)
        self.page.mouse.up()


@pytest.fixture
def view(browser):
    @contextmanager
    def run(path):
        with running(path) as server:
            viewer = Viewer(browser, server.url)
            yield viewer
            assert viewer.page.errors == viewer.page.outside == []
            viewer.page.close()

    return run


def reflects_a_little(picture, where):
    """Whether it is albedo x light, and at most the 4% of the environment that a lit tile adds."""
    added = (picture - ALBEDO * LIGHT)[where].mean(0)
    return (added > -0.005).all() and (added < 0.04 * yard.ambient()).all()


@in_browser
def test_views_and_exposure(view, tmp_path):
    with view(yard.save(tmp_path / "yard.glb")) as viewer:
        viewer.look_down()
        final, matte = viewer.picture(), BAKED & ~SHINY
        assert error(final, where=matte) < 0.02
        assert reflects_a_little(final, SHINY)
        assert error(final, ALBEDO * yard.ambient(), UNBAKED) < 0.1
        assert error(viewer.picture("Final", -1), final / 2) < 0.025
        light = viewer.picture("Light only", -0.5)
        assert error(light, LIGHT / 2**0.5) < 0.02
        assert (light[UNBAKED].argmin(1) == 1).all()
        assert error(viewer.picture("No lightmap"), ALBEDO, matte) < 0.02
        assert error(viewer.picture("Hubs desktop"), final) == 0
        mobile = viewer.picture("Hubs mobile", -1.5) * 2**1.5
        assert error(mobile, np.where(SHINY, np.pi, 1)[..., None] * ALBEDO * LIGHT) < 0.025
        assert error(mobile, ALBEDO, UNBAKED) < 0.02
        assert error(viewer.picture("Final"), final) == 0


@in_browser
def test_the_grid_has_a_check_for_each_texel(view, tmp_path):
    tile = floor(4)
    result = lmbake.bake(lmbake.Scene([tile], sky=(1, 1, 1)), size=64, density=4, target="mx")
    result.save(tmp_path / "floor.glb")
    with view(tmp_path / "floor.glb") as viewer:
        viewer.look_down()
        row = viewer.picture("Texel grid").sum(-1)[10]
        checks_a_metre = 2 * np.abs(np.fft.rfft(row - row.mean())).argmax() / yard.COLUMNS
        assert checks_a_metre == pytest.approx(4, abs=0.5)
        # Hubs does not read MX_lightmap.
        assert np.allclose(viewer.picture("Hubs mobile")[10], tile.mesh.materials[0].color, 0.02)


@in_browser
def test_it_follows_the_file_through_every_target_and_a_bad_save(view, tmp_path):
    path = yard.save(tmp_path / "<i>yard&amp;.glb")
    with view(path) as viewer:
        page = viewer.page
        assert page.text_content("summary") == path.name
        viewer.look_down()
        first = viewer.picture()
        path.write_bytes(path.read_bytes()[:1000])
        page.wait_for_selector("#message:has-text('cut off')")
        assert error(viewer.picture(stops=0.1), first * 2**0.1) < 0.025
        page.errors.clear()
        dimmer = yard.result().compose(exposure=-1)
        for target, encoding in (("mx", "ktx2"), ("needle", "exr"), ("combined", "webp")):
            viewer.stage("{ stage.model.old = true; }")
            dimmer.save(path, target=target, encoding=encoding)
            viewer.stage(
                "new Promise((done) => stage.model.old"
                " ? stage.addEventListener('model', () => done()) : done())"
            )
            assert reflects_a_little(viewer.picture(stops=1), BAKED)
            assert page.text_content("#message") == ""


@in_browser
def test_it_starts_near_the_detail_and_not_the_vast_ground(view, tmp_path):
    gltf = Gltf()
    gltf.place(floor(5000, y=-1), gltf.material())
    gltf.node("hills", mesh=gltf.mesh(terrain(20)), translation=[300, 0, 0])
    with view(gltf.write(tmp_path / "plain.gltf")) as viewer:
        assert 15 < np.linalg.norm(viewer.position() - (300, 0, 0)) < 60


@in_browser
def test_orbiting_and_walking(view, tmp_path):
    with view(sunlit_floor().write(tmp_path / "unbaked.gltf")) as viewer:
        assert viewer.picture()[48, 64].min() > 0.1
        start = viewer.position()
        viewer.drag()
        turned = viewer.position()
        assert np.linalg.norm(turned) == pytest.approx(np.linalg.norm(start))
        assert np.linalg.norm(turned - start) > 1

        viewer.page.get_by_label("Move").select_option("Walk")
        assert viewer.position() == pytest.approx([0, 1.6, 0], abs=1e-6)
        facing = "stage.camera.getWorldDirection(stage.camera.position.clone()).toArray()"
        before = viewer.stage(facing)
        viewer.drag()
        ahead = np.array(viewer.stage(facing))
        assert np.cross(before, ahead)[1] < -0.05
        viewer.page.keyboard.down("w")
        viewer.next_frame()
        viewer.page.keyboard.up("w")
        step = viewer.position() - (0, 1.6, 0)
        assert step / np.linalg.norm(step) == pytest.approx(ahead, abs=1e-6)


@in_browser
def test_layers_and_moving_objects_have_controls(view, tmp_path):
    gltf, path = changing.court({"ball": (2.5, 0.3, 1.5)}), tmp_path / "court.glb"
    gltf.animate(len(gltf.json["nodes"]) - 1)
    options = {"size": 32, "sky": (0.5,) * 3, "layers": {"day": "sky"}, "volume": "ball"}
    result = lmbake.bake(lmbake.load(gltf.write(tmp_path / "court.gltf")), **options)
    result.save(path)
    with view(path) as viewer:
        page, right = viewer.page, yard.X > 3.5
        place = "stage.model.root.getObjectByName('ball').position.toArray()"
        viewer.look_down()
        day = viewer.picture()
        page.get_by_label("day on").dispatch_event("click")
        assert viewer.picture()[right].max() < 0.05 * day[right].min()
        assert error(viewer.picture("Hubs desktop"), day, right) < 0.04
        page.get_by_label("day on").dispatch_event("click")
        page.get_by_label("day", exact=True).fill("0.5")
        page.get_by_label("day tint").fill("#ffffbc")
        assert error(viewer.picture("Final"), day * (0.5, 0.5, 0.25), right) < 0.04

        camera = viewer.position()
        page.mouse.move(80, 48)
        page.mouse.down()
        page.mouse.move(112, 64, steps=2)
        page.mouse.up()
        assert viewer.stage(place) == pytest.approx([3.5, 0.3, 2], abs=0.01)
        assert (viewer.position() == camera).all()
        page.get_by_label("Test ball").dispatch_event("click")
        picture = viewer.picture()
        assert picture[64, 112, 0] > 3 * picture[64, 112, 1]
        assert picture[48, 64, 1] == pytest.approx(0.25, rel=0.1)
        page.get_by_label("Animate").dispatch_event("click")
        viewer.picture(stops=0.1)
        assert viewer.stage(place)[0] == 0

        result.save(path, flat=True)
        page.get_by_label("day on").wait_for(state="detached")
        assert page.get_by_label("Test ball").count() == 1
