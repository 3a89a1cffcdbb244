"""The model of one lab set-up (screen and tablet), which is stored in rig profiles and in manifests."""

from datetime import date
from typing import Annotated

from pydantic import Field

from dbayes.conditions.storage.versions import RIG_FORMAT, make_version_validator
from dbayes.conditions.strict_model import Length, StrictModel

Pixels = Annotated[int, Field(ge=200, le=20_000)]


class Tablet(StrictModel):
    width_mm: Length = Field(description="Width of the tablet's active area.")
    height_mm: Length = Field(description="Height of the tablet's active area.")
    gain_x: float = Field(gt=0, description="Measured screen mm per tablet mm, sideways.")
    gain_y: float = Field(gt=0, description="Measured screen mm per tablet mm, up and down.")
    barrel_button: bool = Field(description="Whether the side button worked; the tip always must.")


class Rig(StrictModel):
    format_version: Annotated[int, make_version_validator(RIG_FORMAT)] = Field(
        default=1, description="Version of this file's format."
    )
    name: str = Field(min_length=1, max_length=60, description="What `--rig` calls it.")
    calibrated: date | None = Field(default=None, description="Day of calibration, as 2027-01-31; empty if never.")
    screen: int = Field(default=0, ge=0, description="Which screen, from 0.")
    width_px: Pixels = Field(description="Horizontal resolution.")
    height_px: Pixels = Field(description="Vertical resolution.")
    width_mm: float = Field(ge=100, le=3000, description="Width of the picture.")
    height_mm: float = Field(ge=60, le=3000, description="Height of the picture.")
    viewing_distance_mm: Length = Field(default=600, description="Eye to screen; only for the Methods paragraph.")
    refresh_hz: float | None = Field(default=None, gt=0, description="Measured refresh rate; empty without vsync.")
    tablet: Tablet | None = Field(default=None, description="The pen's mapping; empty if not measured.")
