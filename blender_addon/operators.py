"""The buttons: bake, and clear."""

from typing import ClassVar

import bpy
from bpy import props, types

from lmbake.errors import BakeError
from lmbake.values import REST

from . import changes, layers, look, preview, session, writing
from .collect import collect
from .options import look_of, options_of

POLL_SECONDS = 0.1


def _leave_edit_mode(context: types.Context) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def _redraw(context: types.Context) -> None:
    for area in context.screen.areas if context.screen else ():
        if area.type in ("VIEW_3D", "PROPERTIES"):
            area.tag_redraw()


class Bake(types.Operator):
    """Unwrap the scene, bake its light, and set up its materials for export"""

    bl_idname = "lmbake.bake"
    bl_label = "Bake lightmaps"
    bl_options: ClassVar = {"UNDO"}

    selected: props.BoolProperty(
        name="Only selected",
        description="Bake the selected objects into an atlas of their own, and leave the others be",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, _: types.Context) -> bool:
        cls.poll_message_set("A bake is running")
        return session.running is None

    def _start(self, context: types.Context) -> None:
        _leave_edit_mode(context)
        # It starts up while the scene is collected.
        session.running = self._worker = session.Worker()
        self._scene, self._collected = context.scene.session_uid, collect(context, self.selected)
        collected = self._collected
        self._worker.layers = [REST, *dict(collected.layers)] if collected.layers else []
        self._options = options_of(context.scene, self._worker.layers) | {
            "layers": collected.layers
        }
        self._worker.start("bake", collected.scene, self._options, collected.roles)

    def _finish(self, context: types.Context, wait: bool) -> set[str]:
        if (answer := self._worker.answer(wait)) is None:
            return {"PASS_THROUGH"}
        scene = next((s for s in bpy.data.scenes if s.session_uid == self._scene), None)
        if scene is None:
            raise BakeError("the scene was deleted during the bake")
        _leave_edit_mode(context)
        warnings = writing.write(scene, self._collected, answer, self._worker)
        look.note(scene, look_of(self._options), lacks_extras=False)
        layers.list_in(scene, answer["layers"])
        self._worker.warnings = answer["extras"]["warnings"]
        session.running = None
        session.close()
        session.finished = self._worker
        summary = answer["summary"]
        warnings += self._collected.warnings + summary.warnings + self._worker.warnings
        figures = (
            f"Baked {summary.objects:,} object{'s' * (summary.objects != 1)} into "
            f"{summary.atlases} \N{MULTIPLICATION SIGN} {summary.size}² texels "
            f"in {sum(summary.seconds.values()):.1f} s."
        )
        scene.lmbake.report = "\n".join([figures, *warnings, *summary.notes])
        self.report({"INFO"}, figures)
        for warning in warnings:
            self.report({"WARNING"}, warning)
        preview.reveal(context)
        # A slider may have moved during the bake.
        look.follow(scene)
        return {"FINISHED"}

    def _attempt(self, context: types.Context, start: bool, wait: bool) -> set[str]:
        """One step of the bake. Unless it is still running afterwards, all is cleaned up."""
        state = {"CANCELLED"}
        try:
            if start:
                self._start(context)
            state = self._finish(context, wait)
        except (BakeError, OSError) as error:
            self.report({"ERROR"}, f"Not baked: {error}")
        finally:
            if state != {"PASS_THROUGH"}:
                self.cancel(context)
        return state

    def execute(self, context: types.Context) -> set[str]:
        return self._attempt(context, start=True, wait=True)

    def invoke(self, context: types.Context, _: types.Event) -> set[str]:
        state = self._attempt(context, start=True, wait=bpy.app.background)
        if state != {"PASS_THROUGH"}:
            return state
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: types.Context, event: types.Event) -> set[str]:
        if (event.type, event.value) == ("ESC", "PRESS") or session.running is not self._worker:
            self.cancel(context)
            self.report({"WARNING"}, "Not baked: cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        _redraw(context)
        context.workspace.status_text_set(f"Baking: {self._worker.stage}. Esc cancels.")
        return self._attempt(context, start=False, wait=False)

    def cancel(self, context: types.Context) -> None:
        if session.running:
            session.running.close()
            session.running = None
        if timer := getattr(self, "_timer", None):
            context.window_manager.event_timer_remove(timer)
            self._timer = None
            if context.workspace:
                context.workspace.status_text_set(None)
            _redraw(context)


class Clear(types.Operator):
    """Remove the lightmaps, and give objects their own meshes, modifiers and materials back"""

    bl_idname = "lmbake.clear"
    bl_label = "Clear lightmaps"
    bl_options: ClassVar = {"UNDO"}

    @classmethod
    def poll(cls, _: types.Context) -> bool:
        cls.poll_message_set("A bake is running")
        return session.running is None

    def execute(self, context: types.Context) -> set[str]:
        _leave_edit_mode(context)
        context.scene.lmbake.environment, context.scene.lmbake.report = None, ""
        for warning in changes.restore(changes.baked(context.scene)):
            self.report({"WARNING"}, warning)
        session.close()
        return {"FINISHED"}


CLASSES = (Bake, Clear)
