"""Serves one scene and the viewer's page, to this machine only."""

import json
import sys
import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from threading import Thread
from typing import Any

from .. import files
from ..errors import BakeError
from ..gltf import container
from . import assets

ADDRESS = "127.0.0.1"
#: Any other name in a request's Host is that of a site which points its DNS at loopback.
HOSTS = (ADDRESS, "localhost")
TEXT = "text/plain; charset=utf-8"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm"}


def packed(path: Path) -> bytes:
    """A scene as one uncompressed GLB, so that the page needs no other file of the user's."""
    data = files.read(path)
    try:
        return b"".join(container.open_file(path, data).serialise(binary=True))
    except BakeError as error:
        raise BakeError(f"{path}: {error}") from None
    except RecursionError:
        raise BakeError(f"{path}: its JSON is nested too deeply") from None


def stamp(path: Path) -> str:
    """Text that changes whenever the file does."""
    try:
        found = path.stat()
    except OSError:
        return "missing"
    return f"{found.st_ino} {found.st_mtime_ns} {found.st_size}"


class Server(ThreadingHTTPServer):
    """The viewer of one file. It listens once made, and answers in `serve_forever`."""

    # On Windows, this would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    # A browser asks for all the modules at once.
    request_queue_size = 64

    def __init__(self, path: files.PathLike, port: int = 0) -> None:
        self.scene, self.files = Path(path).absolute(), assets.own_files()
        if not 0 <= port <= 65535:
            raise BakeError(f"the port must be from 0 to 65535, not {port}")
        packed(Path(path))
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            raise BakeError(f"cannot listen on port {port}: {error.strerror}") from None
        self.url = f"http://{ADDRESS}:{self.server_address[1]}/"

    def server_bind(self) -> None:
        # HTTPServer's own looks the address up in DNS, which can take seconds.
        TCPServer.server_bind(self)

    def answer(self, path: str) -> tuple[bytes, str] | None:
        """The body and media type of a path, if it is one of ours."""
        if path == "/":
            return assets.index_page().encode(), "text/html; charset=utf-8"
        if path == "/scene.glb":
            return packed(self.scene), "model/gltf-binary"
        if path == "/status":
            status = {"name": self.scene.name, "stamp": stamp(self.scene)}
            return json.dumps(status).encode(), "application/json"
        if file := self.files.get(path):
            return files.read(file), MEDIA_TYPES.get(file.suffix, TEXT)
        return None


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        # The port is free, so that a forwarded one works.
        if self.headers.get("Host", "").lower().rsplit(":", 1)[0] not in HOSTS:
            return self._send(HTTPStatus.FORBIDDEN, f"Open {self.server.url}".encode())
        try:
            found = self.server.answer(self.path.partition("?")[0])
        except BakeError as error:
            return self._send(HTTPStatus.CONFLICT, str(error).encode(errors="replace"))
        if not found:
            return self._send(HTTPStatus.NOT_FOUND, b"Not found")
        return self._send(HTTPStatus.OK, *found)

    def _send(self, status: HTTPStatus, body: bytes, media_type: str = TEXT) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(path: files.PathLike, port: int = 0, open_browser: bool = True) -> None:
    """Show a .glb or .gltf file in a browser until Ctrl-C, reloading it when it changes.

    Port 0 is any free one. A file that cannot be read, or a port in use, raises `BakeError`.
    """
    with Server(path, port) as server:
        print(f"Viewing {path} at {server.url} (Ctrl-C stops)", flush=True)
        if open_browser:
            # A browser in the terminal would not return until it had the page.
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
