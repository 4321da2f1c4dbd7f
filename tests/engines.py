"""Draws files with each web engine, through the pages in tests/web."""

import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import yard
from chromium import new_page

ROOT = Path(__file__).parents[1]


def bundle(script, output, *flags):
    """One module that holds a script of tests/web and all that it imports."""
    loaders = [f"--alias:lmbake/{path.stem}={path}" for path in ROOT.glob("web/src/*.js")]
    command = [ROOT / "node_modules/.bin/esbuild", ROOT / "tests/web" / script, *loaders, *flags]
    command += ["--bundle", "--format=esm", "--log-level=error", f"--outfile={output}"]
    subprocess.run(command, check=True, cwd=ROOT)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Engines:
    """Serves a folder. Each engine has one page, which is opened when it is first needed."""

    def __init__(self, browser, folder):
        self.browser, self.folder, self.pages = browser, folder, {}
        (folder / "node_modules").symlink_to(ROOT / "node_modules")
        (folder / "index.html").write_text('<!doctype html><link rel="icon" href="data:,">')
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder))
        Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def baked(self, target, encoding="auto"):
        """The path of the yard, baked."""
        path = self.folder / f"{target}-{encoding}.glb"
        if not path.exists():
            yard.save(path, target=target, encoding=encoding)
        return path

    def page(self, engine):
        if engine not in self.pages:
            flags = ["--alias:three=three-hubs"] * (engine == "hubs")
            bundle(f"{engine}.js", self.folder / f"{engine}.js", "--external:node:*", *flags)
            page = self.pages[engine] = new_page(self.browser, yard.WIDTH, yard.HEIGHT)
            page.goto(f"http://127.0.0.1:{self.server.server_port}/")
            page.evaluate(f"import('/{engine}.js').then(() => {{}})")
        return self.pages[engine]

    def draw(self, engine, path, **options):
        """The linear pixels of a file in the folder, seen as in `yard`."""
        page = self.page(engine)
        page.errors.clear()
        # Playwright sets no limit on a script, and is slow with long lists.
        script = """([url, options]) => Promise.race([
            draw(url, options).then(String),
            new Promise((_, fail) => setTimeout(fail, 60000, new Error("nothing was drawn"))),
        ])"""
        text = page.evaluate(script, [f"/{path.relative_to(self.folder).as_posix()}", options])
        assert page.errors == page.outside == []
        pixels = np.array(text.split(","), float).reshape(yard.HEIGHT, yard.WIDTH, 4)
        return pixels[::-1, :, :3]
