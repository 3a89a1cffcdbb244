"""Text pages shown before, between and after trials."""

from dbayes.conditions.design.protocol import Protocol
from dbayes.conditions.design.reward import compute_bonus
from dbayes.conditions.design.text_formatter import TextFormatter
from dbayes.conditions.storage.rig import Rig
from dbayes.conditions.tasks import TaskSettings
from dbayes.experiment.engine.scene import (
    Drawable,
    Scene,
    SceneGenerator,
    Text,
    get_press_since,
    make_drawable,
    show_for_duration,
)

ENTER_KEY = "enter"
# Values of the template placeholders that are specific to one page, such as {block}.
TemplateValues = dict[str, object]


class Pages:
    def __init__(self, protocol: Protocol, rig: Rig, frame_s: float) -> None:
        self._protocol = protocol
        self._rig = rig
        self._frame_s = frame_s
        self._formatter = TextFormatter(protocol)
        self._text = protocol.text
        self._display = protocol.display

    def make_scene(
        self, template: str, prompt: str = "", phase: str = "page", values: TemplateValues | None = None
    ) -> Scene:
        size_mm, colours = self._display.text_mm, self._display.colours
        body = Text(
            self._formatter.format_text(template, **(values or {})), size_mm, wrap_mm=self._display.text_width_mm
        )
        footer = Text(self._formatter.format_text(prompt), 0.85 * size_mm)
        footer_position = (0, 4 * size_mm - self._rig.height_mm / 2)
        return Scene(
            phase,
            (make_drawable(body, colours.text, (0, size_mm)), make_drawable(footer, colours.hint, footer_position)),
        )

    def show_page(
        self, template: str, values: TemplateValues | None = None, min_duration_s: float = 0
    ) -> SceneGenerator[None]:
        """Show a page until a press, the space bar or Enter.

        Input is ignored for the longer of `min_duration_s` and `timing.read_s`.
        """
        reading_scene = self.make_scene(template, phase="reading", values=values)
        yield from show_for_duration(reading_scene, max(min_duration_s, self._protocol.timing.read_s), self._frame_s)
        scene = self.make_scene(template, self._text.continue_prompt, values=values)
        input_state = yield scene
        onset_s = input_state.flip_s
        while not (get_press_since(input_state, onset_s) or input_state.key in ("space", ENTER_KEY)):
            input_state = yield scene

    def show_practice_intro(self, task: TaskSettings) -> SceneGenerator[None]:
        return self.show_page(self._text.practice, {"trials": task.practice_trials})

    def show_block_intro(self, task: TaskSettings, block: int) -> SceneGenerator[None]:
        values: TemplateValues = {"block": block, "blocks": task.blocks, "trials": task.trial_count // task.blocks}
        if block == 1:
            return self.show_page(self._text.first_block, values)
        return self.show_page(self._text.next_block, values, min_duration_s=self._protocol.timing.break_min_s)

    def show_closing_page(self, total_score: float | None, needs_experimenter: bool) -> SceneGenerator[None]:
        """Show the final page.

        With `needs_experimenter`, only Enter or Escape dismisses it, so that a lab participant does not see the
        results.
        """
        template = self._text.closing
        values: TemplateValues = {}
        if total_score is not None:
            template += f"\n\n{self._text.closing_bonus}"
            bonus = compute_bonus(self._protocol.payment, total_score)
            values = {
                "score": self._formatter.format_number(total_score, 0),
                "bonus": self._formatter.format_money(bonus),
            }
        if needs_experimenter:
            yield from wait_for_key(
                self.make_scene(template, self._text.closing_prompt, "closing", values), ENTER_KEY, "escape"
            )
        else:
            yield from self.show_page(template, values)

    def make_pilot_label(self) -> Drawable:
        size_mm = self._display.text_mm
        position = (1.5 * size_mm - self._rig.width_mm / 2, self._rig.height_mm / 2 - 1.5 * size_mm)
        label = Text(self._formatter.format_text(self._text.pilot_label), size_mm, "left")
        return make_drawable(label, self._display.colours.label, position)


def wait_for_key(scene: Scene, *keys: str) -> SceneGenerator[str]:
    """Show `scene` until one of `keys` is pressed, and return that key."""
    while True:
        input_state = yield scene
        if input_state.key is not None and input_state.key in keys:
            return input_state.key
