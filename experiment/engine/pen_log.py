"""Conversion between frames and rows of the pen trace."""

from dbayes.conditions.storage.records import PenRow
from dbayes.experiment.engine.scene import Frame, InputState, PressEvent


def make_pen_record(frame: Frame) -> dict[str, object]:
    input_state = frame.input_state
    record: dict[str, object] = {
        "phase": frame.phase,
        "flip_s": input_state.flip_s,
        "dropped_frames": input_state.dropped_frame_count,
    }
    if input_state.position:
        record["pen_x_mm"], record["pen_y_mm"] = input_state.position
    if input_state.press:
        record |= {
            "press_s": input_state.press.time_s,
            "press_x_mm": input_state.press.x_mm,
            "press_y_mm": input_state.press.y_mm,
        }
    return record


def parse_input_state(row: PenRow) -> InputState:
    position = press = None
    if row.pen_x_mm is not None and row.pen_y_mm is not None:
        position = (row.pen_x_mm, row.pen_y_mm)
    if row.press_s is not None:
        press = PressEvent(row.press_s, row.press_x_mm or 0.0, row.press_y_mm or 0.0)
    return InputState(row.flip_s, position, press, row.dropped_frames or 0)
