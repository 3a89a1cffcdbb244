"""The slider, from 0 to 100 %, on which a probability estimate is given."""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.text_formatter import TextFormatter
from dbayes.experiment.engine.response_mapping import Point
from dbayes.experiment.engine.scene import Box, Drawable, Scene, Text, make_drawable


class ResponseBar:
    """The slider's drawables. All 101 read-outs are created in advance, so no text is rendered while the pen moves."""

    def __init__(self, protocol: Protocol) -> None:
        self._display = protocol.display
        self._text = protocol.text
        self._formatter = TextFormatter(protocol)
        self._length_mm = protocol.display.bar_length_mm
        self._y_mm = -protocol.display.bar_below_centre_mm
        self._scale = self._make_scale()
        self._readouts = [self._make_readout(percent) for percent in range(101)]
        thumb = Box(self._length_mm / 100, 1.8 * self._display.bar_height_mm)
        self._thumb = make_drawable(thumb, self._display.colours.text, (0, self._y_mm))

    @property
    def all_drawables(self) -> tuple[Drawable, ...]:
        return (*self._scale, self._thumb, *(drawable for readout in self._readouts for drawable in readout))

    def compute_estimate(self, pen_position: Point | None) -> float:
        """Convert a pen position to an estimate from 0 to 1. An unknown position (None) gives 0.5."""
        x_mm, _ = pen_position or (0.0, 0.0)
        return round(min(max(x_mm / self._length_mm + 0.5, 0.0), 1.0), 4)

    def compute_x_mm(self, estimate: float) -> float:
        return estimate * self._length_mm - self._length_mm / 2

    def add_to_scene(self, scene: Scene, estimate: float) -> Scene:
        fixed = (*scene.fixed, *self._scale, *self._readouts[round(estimate * 100)])
        return scene._replace(fixed=fixed, moving=(self._thumb,), offset=(self.compute_x_mm(estimate), 0.0))

    def _make_scale(self) -> tuple[Drawable, ...]:
        """Make the empty bar, its end labels and the question below it."""
        display, hint_colour = self._display, self._display.colours.hint
        size_mm, end_mm = 0.8 * display.text_mm, self._length_mm / 2 + display.text_mm
        question = Text(self._formatter.format_text(self._text.estimation_question), size_mm)
        return (
            make_drawable(Box(self._length_mm, display.bar_height_mm), display.colours.bar, (0, self._y_mm)),
            make_drawable(Text(self._format_percent(0), size_mm, "right"), hint_colour, (-end_mm, self._y_mm)),
            make_drawable(Text(self._format_percent(100), size_mm, "left"), hint_colour, (end_mm, self._y_mm)),
            make_drawable(question, hint_colour, (0, self._y_mm - display.bar_height_mm - display.text_mm)),
        )

    def _make_readout(self, percent: int) -> tuple[Drawable, Drawable]:
        """Make the filled part of the bar and the percentage above it."""
        display, filled_mm = self._display, self._length_mm * percent / 100
        fill_position = ((filled_mm - self._length_mm) / 2, self._y_mm)
        number_position = (0, self._y_mm + display.bar_height_mm + display.text_mm)
        return (
            make_drawable(Box(filled_mm, display.bar_height_mm), display.colours.bar_fill, fill_position),
            make_drawable(
                Text(self._format_percent(percent), 1.3 * display.text_mm), display.colours.text, number_position
            ),
        )

    def _format_percent(self, value: int) -> str:
        return self._formatter.format_text(self._text.percent, value=value)
