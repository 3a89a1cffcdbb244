"""Conversion between mm and pixels, and pen gain. Coordinates in mm are right and up from the screen's centre."""

from dataclasses import dataclass

from dbayes.conditions.storage.rig import Rig


@dataclass(frozen=True)
class ScreenScale:
    """The mapping between an image in pixels and the physical screen in mm that it represents."""

    width_px: int
    height_px: int
    width_mm: float
    height_mm: float

    @classmethod
    def from_rig(cls, rig: Rig, width_px: int) -> "ScreenScale":
        """Scale the rig's screen to `width_px`, preserving its aspect ratio."""
        return cls(width_px, round(width_px * rig.height_px / rig.width_px), rig.width_mm, rig.height_mm)

    @property
    def px_per_mm(self) -> tuple[float, float]:
        return self.width_px / self.width_mm, self.height_px / self.height_mm

    def to_px(self, x_mm: float, y_mm: float) -> tuple[float, float]:
        """Convert mm from the centre to pixels from the bottom-left corner."""
        return (x_mm / self.width_mm + 0.5) * self.width_px, (y_mm / self.height_mm + 0.5) * self.height_px

    def to_mm(self, x_px: float, y_px: float) -> tuple[float, float]:
        return (x_px / self.width_px - 0.5) * self.width_mm, (y_px / self.height_px - 0.5) * self.height_mm


def get_pen_gain(rig: Rig, requested_gain: float | None) -> tuple[float, float] | None:
    """Return the effective (x, y) gain in screen mm per tablet mm, or None if the tablet was not measured."""
    if rig.tablet is None:
        return None
    return (requested_gain, requested_gain) if requested_gain else (rig.tablet.gain_x, rig.tablet.gain_y)


def compute_pointer_scale(rig: Rig, requested_gain: float | None) -> tuple[float, float]:
    """Compute the (x, y) factors that scale the pointer's offset from the centre to give `requested_gain`."""
    if rig.tablet is None or requested_gain is None:
        return 1.0, 1.0
    return requested_gain / rig.tablet.gain_x, requested_gain / rig.tablet.gain_y
