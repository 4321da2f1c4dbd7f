"""A widget for each option of `compose`, whose `value` is the option's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets  # type: ignore[import-untyped]
import numpy as np
import traitlets
from PIL import ImageColor

from .. import curves, values
from ..arrays import to_linear
from ..options import OPTIONS
from ..result import Result
from .panes import CurveEditor

#: Each slider's label, and the part of its option's range that is of everyday use.
SLIDERS = {
    "blur_direct": ("Direct blur", 0, 12),
    "blur_indirect": ("Indirect blur", 0, 24),
    "direct_strength": ("Direct strength", 0, 3),
    "indirect_strength": ("Indirect strength", 0, 3),
    "ao_strength": ("Occlusion", 0, 1),
    "exposure": ("Exposure", -4, 4),
    "shadow_contrast": ("Shadow contrast", -0.5, 2),
}
MOST_LAYER_STRENGTH = 4

_LINE_STEPS = np.linspace(0, 1, 65)
_LEVELS = to_linear(np.arange(256) / 255)


def _slider(label: str, value: float, low: float, high: float, tooltip: str) -> Any:
    return widgets.FloatSlider(
        value, min=min(low, value), max=max(high, value), step=0.05, description=label,
        tooltip=tooltip, style={"description_width": "110px"}, layout={"width": "360px"},
    )  # fmt: skip


class _Blur(widgets.HBox):  # type: ignore[misc]
    """A radius, or None while "auto" is ticked. Moving the slider clears the tick."""

    value = traitlets.Float(None, allow_none=True)

    def __init__(self, slider: Any, value: float | None) -> None:
        auto = widgets.Checkbox(value is None, description="auto", indent=False)
        auto.layout.width = "60px"
        super().__init__([slider, auto], value=value)

        def show(change: Any) -> None:
            if change.new is not None:
                slider.max = max(slider.max, change.new)
                slider.value = change.new
            auto.value = change.new is None

        slider.observe(lambda change: setattr(self, "value", change.new), "value")
        auto.observe(lambda c: setattr(self, "value", None if c.new else slider.value), "value")
        self.observe(show, "value")


class _Curve(widgets.VBox):  # type: ignore[misc]
    """The points of a curve. The axes are square roots, which gives shadows room as sRGB does."""

    value = traitlets.Any()

    def __init__(self, value: Any) -> None:
        editor, reset = CurveEditor(), widgets.Button(description="Straighten the curve")
        reset.layout.width = "206px"
        super().__init__([editor, reset], value=value)
        top = np.max(value, initial=1)

        def handles() -> list[list[float]]:
            points = [point for point in values.curve(self.value) if point[0] > 0]
            return np.sqrt(np.divide(points, top)).round(3).tolist()

        def show(_: Any = None) -> None:
            line = curves.through(values.curve(self.value) or ((1, 1),), top * _LINE_STEPS**2)
            with editor.hold_sync():
                editor.value, editor.line = handles(), np.sqrt(line / top).tolist()

        def take(change: Any) -> None:
            if change.new != handles():
                self.value = values.curve((top * np.square(change.new)).round(6).tolist())

        show()
        editor.observe(take, "value")
        self.observe(show, "value")
        reset.on_click(lambda _: setattr(self, "value", ()))


class _Layer(widgets.HBox):  # type: ignore[misc]
    """The RGB factor of one light layer, as a strength and a colour."""

    def __init__(self, name: str, changed: Callable[[tuple[float, ...]], None]) -> None:
        self._slider = _slider(name, 1, 0, MOST_LAYER_STRENGTH, "The strength of this layer")
        self._picker = widgets.ColorPicker(value="#ffffff", concise=True, layout={"width": "40px"})
        self._picker.tooltip = f"The colour of {name}"
        self._showing = False
        super().__init__([self._slider, self._picker])

        def take(_: Any) -> None:
            if not self._showing:
                changed(self._factor())

        for child in self.children:
            child.observe(take, "value")

    def _factor(self) -> tuple[float, ...]:
        color = _LEVELS[list(ImageColor.getrgb(self._picker.value)[:3])]
        return tuple((color * self._slider.value).round(4).tolist())

    def show(self, factor: tuple[float, ...]) -> None:
        """Set the strength and the colour, unless they give this factor already."""
        if factor == self._factor():
            return
        self._showing, strength = True, max(factor)
        self._slider.max = max(self._slider.max, strength)
        self._slider.value = strength
        if strength:
            levels = np.abs(_LEVELS - np.divide(factor, strength)[:, None]).argmin(1)
            self._picker.value = f"#{bytes(levels.tolist()).hex()}"
        self._showing = False


class _Mix(widgets.VBox):  # type: ignore[misc]
    """A factor for each light layer's name."""

    value = traitlets.Any()

    def __init__(self, names: list[str], value: Any) -> None:
        def take(name: str, factor: tuple[float, ...]) -> None:
            self.value = dict(values.mix(self.value)) | {name: factor}

        def show(_: Any = None) -> None:
            given = dict(values.mix(self.value))
            for name, row in zip(names, self.children, strict=True):
                row.show(given.get(name, (1, 1, 1)))

        super().__init__([_Layer(name, partial(take, name)) for name in names], value=dict(value))
        show()
        self.observe(show, "value")


def controls_for(result: Result) -> dict[str, Any]:
    """The widgets by option, set as the result has them."""
    controls = {}
    for name, (label, low, high) in SLIDERS.items():
        option, value = OPTIONS[name], getattr(result.settings, name)
        span = max(low, option.low), min(high, option.high)
        slider = _slider(label, value or 0, *span, option.help)
        controls[name] = _Blur(slider, value) if name.startswith("blur") else slider
    controls["curve"] = _Curve(result.settings.curve)
    if result.layer_colors:
        controls["mix"] = _Mix(list(result.layer_colors), result.settings.mix)
    return controls
