"""The process that runs the core: worker.py FOLDER..., with the folders of lmbake and NumPy.

It reads pickled (job, arguments) pairs, and answers each with "progress" messages and then
"done" or "error". It keeps the last result, so that a new look traces nothing.
"""

import os
import pickle
import sys
from importlib import import_module
from typing import Any, BinaryIO


def _of_step(step: str, options: dict[str, Any]) -> dict[str, Any]:
    from lmbake.options import OPTIONS

    return {name: value for name, value in options.items() if OPTIONS[name].step == step}


class Jobs:
    """What the add-on can ask for."""

    def __init__(self, output: BinaryIO) -> None:
        self.output = output

    def send(self, *message: Any) -> None:
        pickle.dump(message, self.output, pickle.HIGHEST_PROTOCOL)
        self.output.flush()

    def bake(
        self, scene: Any, options: dict[str, Any], roles: dict[str, list[int]] | None = None
    ) -> dict[str, Any]:
        """`roles` has the numbers of the "vertex_lit" and the "volume" objects."""
        import lmbake

        self.result = lmbake.bake(scene, progress=self._progress, **options)
        self.roles, self.volumes = roles or {"vertex_lit": [], "volume": []}, None
        layouts = (self.result.unwrapped(index) for index in range(len(scene.objects)))
        return self.compose({}) | {
            # As plain dictionaries, since unpickling their class would import the core.
            "layouts": [layout and vars(layout) for layout in layouts],
            "summary": self.result.summary,
            "layers": list(self.result.layer_colors),
            "directional": self.result.settings.directional,
            "extras": self.extras({}),
        }

    def compose(self, look: dict[str, Any]) -> dict[str, Any]:
        """The images that Blender shows."""
        from lmbake.targets import hubs
        from lmbake.workers import Workers

        if options := _of_step("compose", look):
            self.result = self.result.compose(**options)
        with Workers(self.result.settings.threads) as workers:
            calls = [workers.start(hubs.lightmap_files, atlas) for atlas in self.result.lightmap]
            environment = tuple(hubs.environment_files(self.result))
            return {"atlases": list(map(tuple, workers.finish(*calls))), "environment": environment}

    def extras(self, look: dict[str, Any]) -> dict[str, Any]:
        """All else that the export gets, for the look that was last composed."""
        from lmbake.summary import Remarks
        from lmbake.targets import kept
        from lmbake.workers import Workers

        result, remarks = self.result, Remarks()
        settings, objects = (
            result.settings.changed(("save",), _of_step("save", look)),
            result.scene.objects,
        )
        with Workers(settings.threads, self._progress) as workers, workers.stage("probes"):
            if self.volumes is None:
                self.volume_remarks, moving = Remarks(), [objects[n] for n in self.roles["volume"]]
                self.volumes = kept.volumes_of(moving, workers, self.volume_remarks)
            return {
                "atlases": kept.of_atlases(result, workers, remarks),
                "scene": kept.of_scene(result, settings, self.volumes, workers, remarks),
                "corner_light": {
                    n: kept.corner_light(result, objects[n]) for n in self.roles["vertex_lit"]
                },
                "warnings": self.volume_remarks.warnings + remarks.warnings,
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
    # As for the command: starting these threads takes longer than all their work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from lmbake import BakeError

    # Every job needs this, and Blender is still busy collecting.
    import_module("lmbake.targets.kept")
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
