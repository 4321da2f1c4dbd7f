"""python -m benchmarks [NAME ...]"""

import argparse
from importlib import import_module

NAMES = ("equal_error", "gather", "layout", "scaling", "targets", "probes", "tuner")
parser = argparse.ArgumentParser(description="Run lmbake's benchmarks.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)} (default: all)")
for name in parser.parse_args().names or NAMES:
    if name not in NAMES:
        parser.error(f"there is no benchmark {name!r}")
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
