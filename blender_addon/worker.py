"""The process that runs the core: worker.py FOLDER..., with the folders of lmbake and NumPy.

It reads pickled (job, arguments) pairs, and answers each with "progress" messages and then
"done" or "error". It keeps the last result, so that a new blur traces nothing.
"""

import os
import pickle
import sys
from typing import Any, BinaryIO


class Jobs:
    """What the add-on can ask for."""

    def __init__(self, output: BinaryIO) -> None:
        self.output = output

    def send(self, *message: Any) -> None:
        pickle.dump(message, self.output, pickle.HIGHEST_PROTOCOL)
        self.output.flush()

    def bake(self, scene: Any, options: dict[str, Any]) -> dict[str, Any]:
        import lmbake

        self.result = lmbake.bake(scene, progress=self._progress, **options)
        layouts = (self.result.unwrapped(index) for index in range(len(scene.objects)))
        return self.compose({}) | {
            # As plain dictionaries, since unpickling their class would import the core.
            "layouts": [layout and vars(layout) for layout in layouts],
            "summary": self.result.summary,
        }

    def compose(self, options: dict[str, Any]) -> dict[str, Any]:
        from lmbake.targets import hubs

        result = self.result.compose(**options) if options else self.result
        return {
            "atlases": [tuple(hubs.lightmap_files(atlas)) for atlas in result.lightmap],
            "environment": tuple(hubs.environment_files(result)),
        }

    def finish_export(self, path: str, plan: dict[str, Any]) -> Any:
        from lmbake.targets import exported

        return exported.finish(path, **plan)

    def _progress(self, stage: str, share: float) -> None:
        self.send("progress", stage, share)


def main() -> None:
    sys.path[:0] = [folder for folder in sys.argv[1:] if folder not in sys.path]
    # Whatever a library prints must stay out of the answers.
    jobs = Jobs(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    from lmbake import BakeError

    while sys.stdin.buffer.peek(1):
        try:
            job, arguments = pickle.load(sys.stdin.buffer)
            jobs.send("done", getattr(jobs, job)(*arguments))
        except (BakeError, OSError) as error:
            jobs.send("error", str(error))
        except MemoryError:
            jobs.send("error", "there is not enough memory; try a smaller size")


if __name__ == "__main__":
    main()
