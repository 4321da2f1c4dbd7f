import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from consumer import File
from numpy.testing import assert_allclose
from PIL import Image
from props import floor, room, sunlit_floor

import lmbake
from lmbake.cli import main

COMMAND = [sys.executable, "-m", "lmbake"]


@pytest.fixture
def scene(tmp_path):
    return str(sunlit_floor().write(tmp_path / "in.gltf"))


def test_bake_with_options(scene, tmp_path, capsys):
    options = ["--size", "64", "--sky", "1,0,0", "--sun", "-90,90,2", "--texel-scale", "floor=2"]
    assert main(["bake", scene, *options, "--maps", str(tmp_path / "maps")]) == 0
    assert_allclose(
        File(tmp_path / "in.baked.glb").irradiance((0, 0, 0))[0], (3 + np.pi, 3, 3), rtol=0.01
    )
    assert Image.open(tmp_path / "maps/lightmap.png").size == (64, 64)
    assert re.search(
        r"64 x 64, \d+% used, [\d.]+ texels per metre\nTime .* layout .* bounce",
        capsys.readouterr().out,
    )


def test_demo(tmp_path, gltf_errors):
    done = subprocess.run(
        [*COMMAND, "demo", "--size", "256", "--quality", "draft"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert not gltf_errors(tmp_path / "lmbake-demo.glb")
    assert 100 < np.asarray(Image.open(tmp_path / "lmbake-demo.png")).mean() < 180


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["bake"],
        ["bake", "a.glb", "--size", "big"],
        ["bake", "a.glb", "--uv", "old"],
        ["demo", "--sky", "1,2"],
    ],
)
def test_a_wrong_call_exits_with_2(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert "error:" in capsys.readouterr().err


def test_a_bad_file_gets_one_message_and_the_output_stays(tmp_path):
    (tmp_path / "床.glb").write_bytes(b"glTF" + bytes(4))
    (output := tmp_path / "out.glb").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "bake", "床.glb", "-o", output],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (1, "lmbake: 床.glb: it is cut off after 8 bytes\n")
    assert output.read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_full_disk_leaves_the_earlier_output(scene, tmp_path):
    import resource

    (output := tmp_path / "out.glb").write_text("earlier")
    done = subprocess.run(
        [*COMMAND, "bake", scene, "-o", output], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )  # fmt: skip
    assert (done.returncode, done.stderr) == (1, f"lmbake: cannot write {output}: File too large\n")
    assert output.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.gltf", "out.glb"]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_a_bake_of_hours(tmp_path):
    (output := tmp_path / "out.glb").write_text("earlier")
    words = [*COMMAND, "demo", "-o", output, "--rays", "65536", "--direct-rays", "65536"]
    with subprocess.Popen(
        words,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as bake:
        assert re.fullmatch(r"\w+ \d+%\n", bake.stderr.readline())
        bake.send_signal(signal.SIGINT)
        assert bake.wait(60) == 130
        assert bake.stderr.read().endswith("lmbake: cancelled\n")
    assert output.read_text() == "earlier"


@pytest.mark.parametrize(
    "stage", ["scene", "layout", "texels", "direct", "bounce", "blur", "compose"]
)
def test_any_stage_can_be_interrupted(stage):
    def interrupt(name, share):
        if name == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lmbake.bake(lmbake.Scene([floor()]), size=32, progress=interrupt)


def test_the_report_is_one_page_in_which_names_stay_text(tmp_path):
    gltf = sunlit_floor()
    gltf.place(room((0, 0, 0), (1, 1, 1), name="<script>alert(1)</script>"))
    assert (
        main(
            [
                "bake",
                str(gltf.write(tmp_path / "<b>.gltf")),
                "--size",
                "64",
                "--report",
                str(tmp_path / "r.html"),
            ]
        )
        == 0
    )
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "<b>" not in page
    assert re.search("<li>Inside out.*&lt;script&gt;", page)
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert "<td>Triangles</td><td>14</td><td>50,000</td>" in page


def test_view_says_why_it_cannot(tmp_path, capsys):
    assert main(["view", str(tmp_path / "absent.glb"), "--no-browser", "--port", "0"]) == 1
    assert "no such file" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["view", "any.glb", "--port", "70000"])
