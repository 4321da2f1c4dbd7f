"""The manual's examples run, and it names every option."""

import re
from pathlib import Path

import pytest
from props import sunlit_floor

import lmbake
from lmbake.options import OPTIONS

ROOT = Path(__file__).parents[1]
EXAMPLES = [
    code
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.mark.slow
@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sunlit_floor().write(tmp_path / "room.glb")
    exec(code, {})
    for written in set(tmp_path.glob("*.glb")) - {tmp_path / "room.glb"}:
        assert lmbake.load(written).objects[0].mesh.lightmap_uv is not None


def test_every_option_is_documented():
    named = set(re.findall(r"`--([a-z-]+)", (ROOT / "docs/options.md").read_text("utf-8")))
    assert named - {"maps", "preview", "report"} == {name.replace("_", "-") for name in OPTIONS}
