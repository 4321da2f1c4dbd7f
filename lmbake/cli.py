"""The `lmbake` command."""

import argparse
import gc
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from . import __version__, files
from .errors import BakeError
from .options import OPTIONS, Option, Settings, switch
from .summary import Remarks
from .targets import LIGHTMAP_TARGETS

#: The options of `lmbake convert`, beside the target.
CONVERTING = ("encoding", "materials", "threads")


def _converter(option: Option) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        try:
            if option.repeated:
                return option.checked([text])[0]
            is_number = option.kind in (int, float) and re.fullmatch(r"[-+.\deE]+", text)
            return option.checked(option.kind(text) if is_number else text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{error}, not {text!r}") from None

    return convert


def _add_option(command: argparse.ArgumentParser, name: str) -> None:
    option, usual, flag = OPTIONS[name], getattr(Settings, name), f"--{name.replace('_', '-')}"
    if option.kind is switch:
        command.add_argument(flag, action="store_const", const=True, help=option.help)
        return
    command.add_argument(
        flag,
        type=_converter(option),
        action="append" if option.repeated else "store",
        metavar=option.metavar or "|".join(option.choices),
        help=option.help + ("" if usual in (None, ()) else f" (default: {usual})"),
    )


def _add_output(command: argparse.ArgumentParser, default: str) -> None:
    command.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=f".glb or .gltf (default: {default})"
    )
    command.add_argument(
        "-q", "--quiet", action="store_true", help="print only warnings and errors"
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lmbake", description="A lightmap baker for the web.")
    parser.add_argument("--version", action="version", version=f"lmbake {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    bake = commands.add_parser("bake", help="unwrap a glTF scene, bake it and write its lightmap")
    bake.add_argument("input", type=Path, help="a .gltf or .glb file")
    demo = commands.add_parser("demo", help="bake a built-in scene; write a GLB and a picture")
    for command, default in ((bake, "INPUT.baked.glb"), (demo, "lmbake-demo.glb")):
        _add_output(command, default)
        command.add_argument(
            "--maps", type=Path, metavar="DIR", help="also write the maps as .hdr and PNG"
        )
        command.add_argument(
            "--preview", type=Path, metavar="FILE", help="also write a picture, .png or .jpg"
        )
        command.add_argument(
            "--report", type=Path, metavar="FILE", help="also write a report, .html"
        )
        for name in OPTIONS:
            _add_option(command, name)
        command.set_defaults(run=_bake)

    convert = commands.add_parser("convert", help="move a baked file to another target or encoding")
    convert.add_argument("input", type=Path, help="a .gltf or .glb file with lightmaps")
    _add_output(convert, "INPUT.TARGET.glb")
    convert.add_argument(
        "--target", required=True, choices=LIGHTMAP_TARGETS, help="the consumer to write for"
    )
    for name in CONVERTING:
        _add_option(convert, name)
    convert.set_defaults(run=_convert)

    view = commands.add_parser("view", help="look at a baked file in a browser")
    view.add_argument("input", type=Path, metavar="FILE", help="a .gltf or .glb file")
    view.add_argument(
        "--port", type=_converter(Option("", int, 0, 65535)), default=0, metavar="N",
        help="the port to listen on, on this machine only (default: any free one)",
    )  # fmt: skip
    view.add_argument("--no-browser", action="store_true", help="only print the address")
    view.set_defaults(run=_view)
    return parser


def _tell(args: argparse.Namespace, remarks: Remarks, *written: Path | None) -> None:
    if args.quiet:
        sys.stderr.writelines(f"lmbake: warning: {warning}\n" for warning in remarks.warnings)
    else:
        print(f"{remarks}\nWrote    {', '.join(str(path) for path in written if path)}")


def _convert(args: argparse.Namespace) -> None:
    from .targets.converting import convert

    output = args.output or Path(args.input.parent, f"{args.input.stem}.{args.target}.glb")
    options = {name: value for name in CONVERTING if (value := getattr(args, name)) is not None}
    _tell(args, convert(args.input, output, target=args.target, **options), output)


def _view(args: argparse.Namespace) -> None:
    from .viewer.server import serve

    serve(args.input, port=args.port, open_browser=not args.no_browser)


def _bake(args: argparse.Namespace) -> None:
    options = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    is_demo = args.command == "demo"
    output = args.output or (
        Path("lmbake-demo.glb")
        if is_demo
        else Path(args.input.parent, f"{args.input.stem}.baked.glb")
    )
    files.check_output(output, ".glb", ".gltf")
    picture = args.preview or (output.with_suffix(".png") if is_demo else None)
    for path, suffixes in ((picture, (".png", ".jpg", ".jpeg")), (args.report, (".html", ".htm"))):
        if path:
            files.check_output(path, *suffixes)

    from .driver import bake
    from .gltf.reader import load
    from .targets import encodings

    encodings.chosen(Settings(**options))  # A wrong pair is refused before the bake, not after.

    start, camera = time.perf_counter(), None
    if is_demo:
        from . import demo

        scene, camera, options = demo.scene(), demo.CAMERA, demo.OPTIONS | options
    else:
        scene = load(args.input)
    reading = time.perf_counter() - start
    result = bake(scene, progress=not args.quiet, **options)
    # The scene goes last, so that it is not replaced by a run that then fails.
    if args.maps:
        result.save_maps(args.maps)
    if picture:
        result.save_preview(picture, camera)
    result.save(output)
    if args.report:
        from .report import write_report

        write_report(result, output, args.report)
    summary = result.summary
    summary.seconds = {"read": reading} | summary.seconds
    _tell(args, summary, output, picture, args.maps, args.report)


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    # argparse would take the "-30,45" of "--sun -30,45" for an option.
    joined = re.sub(r"(^|\0)(--[a-z-]+)\0(?=-[\d.])", r"\1\2=", "\0".join(words))
    args = _parser().parse_args(joined.split("\0") if words else [])
    try:
        args.run(args)
    except KeyboardInterrupt:
        print("lmbake: cancelled", file=sys.stderr)
        return 130
    except BakeError as error:
        message = str(error)
    except OSError as error:
        message = (
            f"cannot write {error.filename}: {error.strerror}" if error.filename else str(error)
        )
    except MemoryError:
        message = "out of memory; try a smaller --size or --density"
    else:
        return 0
    print(f"lmbake: {message}", file=sys.stderr)
    return 1


def run() -> NoReturn:
    """The entry point."""
    # NumPy's own threads would only cost start-up time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # So would searching the modules for cycles as they load.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    # At once: a cancelled kernel need not finish, nor memory be freed piece by piece.
    os._exit(status)
