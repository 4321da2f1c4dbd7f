"""The manual's examples run, and it names every option and every public name."""

import inspect
import re
from pathlib import Path

import pytest
from props import floor, sunlit_floor

import lmbake
from lmbake.notebook.sweeping import Sweep, Trial
from lmbake.notebook.tuner import Tuner
from lmbake.options import OPTIONS
from lmbake.result import Unwrapped
from lmbake.summary import Summary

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


RETURNED = [lmbake.Result, Summary, Unwrapped, Tuner, Sweep, Trial]
PUBLIC = dict.fromkeys([*(getattr(lmbake, name) for name in lmbake.__all__), *RETURNED])


def members(thing):
    """The public methods and properties that lmbake gives a class, by name."""
    return {
        name: member
        for kind in getattr(thing, "__mro__", ())
        if kind.__module__.startswith("lmbake")
        for name, member in vars(kind).items()
        if not name.startswith("_") and hasattr(member, "__get__")
    }


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_public_names_have_docstrings_and_are_in_the_reference(thing):
    # A dataclass without a docstring is given its signature as one.
    assert thing.__doc__
    assert not thing.__doc__.startswith(f"{thing.__name__}(")
    assert not [name for name, member in members(thing).items() if not member.__doc__]

    names = {thing.__name__, *members(thing)}
    if thing is lmbake.Result:
        names |= vars(lmbake.bake(lmbake.Scene([floor()]), size=16, rays=1)).keys()
    elif thing not in (lmbake.Settings, lmbake.BakeError, Tuner):
        names |= inspect.signature(thing).parameters.keys()
    page = re.sub(r"```.*?```", "", (ROOT / "docs/python.md").read_text("utf-8"), flags=re.S)
    named = re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", page)))
    assert not {name for name in names if name[0] != "_"} - set(named), "add to docs/python.md"
