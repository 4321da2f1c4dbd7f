"""One self-contained page about a bake."""

import base64
import io
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from . import files, images, panoramas, preview
from .arrays import Array
from .gltf import container
from .gltf.document import Document
from .gltf.materials import image_of
from .gltf.meshes import triangle_count
from .gltf.nodes import walk
from .result import Result

MB = 1 << 20
#: The most rows of objects, and the most atlases, that the page shows.
MOST_OBJECTS, MOST_ATLASES = 500, 16
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
img { width: 32%; margin-right: 1%; vertical-align: top }
table { border-collapse: collapse } td, th { padding: .15em 2em .15em 0; text-align: left }
tr { border-bottom: 1px solid #8884 } pre { white-space: pre-wrap } .over { color: #c22 }
"""


def _picture(pixels: Array, label: str) -> str:
    data = base64.b64encode(images.encode(preview.developed(pixels), images.Format.JPEG)).decode()
    return f'<img alt="{label}" src="data:image/jpeg;base64,{data}">'


def _table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def cells(tag: str, texts: Iterable[str]) -> str:
        marked = ((" class=over" * (text == "over"), escape(text)) for text in texts)
        return "<tr>" + "".join(f"<{tag}{mark}>{text}</{tag}>" for mark, text in marked) + "</tr>"

    return f"<table>{cells('th', heads)}{''.join(cells('td', row) for row in rows)}</table>"


def _list(items: list[str]) -> str:
    return (
        f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"
        if items
        else "<p>None.</p>"
    )


def _textures(document: Document) -> Iterator[tuple[int, float]]:
    """The longer side, and the bytes of GPU memory, of each image that Hubs loads."""
    used = {image_of(document, index) for index in range(len(document.items("textures")))}
    for data in (document.image(index) for index in used if index is not None):
        yield max(images.size_of(bytes(data))), images.gpu_bytes(data, mipmaps=True)


def _budgets(saved: Path) -> Iterator[tuple[str, ...]]:
    data = files.read(saved)
    document = container.open_file(saved, data)
    meshes = [
        document.items("meshes")[n.json["mesh"]] for n in walk(document)[1] if "mesh" in n.json
    ]
    primitives = [primitive for mesh in meshes for primitive in mesh["primitives"]]
    textures = list(_textures(document))
    for name, ours, budget in (
        ("File size, MB", round(len(data) / MB, 1), 16),
        ("Triangles", sum(triangle_count(document, each) for each in primitives), 50_000),
        ("Materials", len({each.get("material") for each in primitives}), 25),
        ("Largest texture, pixels a side", max(side for side, _ in textures), 2048),
        ("Texture memory, MB", round(sum(memory for _, memory in textures) / MB, 1), 256),
    ):
        yield name, f"{ours:,}", f"{budget:,}", "over" if ours > budget else "within"


def write_report(result: Result, saved: Path, path: Path) -> None:
    """Write the page for a result that has been saved to `saved`."""
    summary = result.summary
    densities = sorted(result.densities(), key=lambda row: row[1])[:MOST_OBJECTS]
    atlases = (panoramas.shrunk(atlas, 1024, 1024) for atlas in result.lightmap[:MOST_ATLASES])
    sections = {
        "Previews": "".join(
            _picture(result.preview(c, 720, 450), "preview") for c in result.cameras()
        ),
        "Summary": f"<pre>{escape(summary.figures)}</pre>",
        "Warnings": _list(summary.warnings),
        "Assumptions": _list(summary.notes),
        "Size beside Hubs' budgets": _table(("", "This scene", "Budget", ""), _budgets(saved))
        + "<p>Hubs refuses uploads over 128 MB.</p>",
        "Atlases": "".join(_picture(atlas, "atlas") for atlas in atlases),
        "Texel density, lowest first": _table(
            ("Object", "Texels per metre"), ((name, f"{value:.3g}") for name, value in densities)
        ),
    }
    page = io.StringIO()
    page.write(f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>')
    page.write(f"<title>{escape(saved.name)}</title><h1>Lightmap of {escape(saved.name)}</h1>\n")
    page.writelines(f"<h2>{title}</h2>{body}\n" for title, body in sections.items())
    files.write(path, [page.getvalue().encode(errors="replace")])
