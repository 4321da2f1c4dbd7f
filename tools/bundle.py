"""Copies Embree and the libraries that it needs into a wheel: bundle.py WHEEL FOLDER."""

import subprocess
import sys

wheel, folder = sys.argv[1:]
tools = {
    "linux": ["auditwheel", "repair", "-w", folder],
    "darwin": ["delocate.cmd.delocate_wheel", "-w", folder],
    "win32": ["delvewheel", "repair", "-w", folder],
}
sys.exit(subprocess.call([sys.executable, "-m", *tools[sys.platform], wheel]))
