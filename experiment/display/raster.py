"""Rasterization of shapes to antialiased coverage masks, shared by the window and the image output."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from dbayes.calibration.geometry import ScreenScale
from dbayes.conditions.arrays import Floats
from dbayes.experiment.display.text_rendering import Font, load_font
from dbayes.experiment.engine.scene import Box, Disc, Polygon, Scene, Shape, Text

_SUPERSAMPLE = 4


class CoverageMask(NamedTuple):
    """A mask whose centre is `x_offset_px` to the right of its drawable's position.

    Text sets `snap_to_pixels` to stay sharp.
    """

    mask: Image.Image
    x_offset_px: float = 0.0
    snap_to_pixels: bool = False


class Rasterizer:
    def __init__(self, scale: ScreenScale, font_path: str | None) -> None:
        self.scale = scale
        self._x_px_per_mm, self._y_px_per_mm = scale.px_per_mm
        self._font_path = font_path
        self._rasterize_cached = lru_cache(256)(self.rasterize_shape)

    def rasterize_shape(self, shape: Shape) -> CoverageMask:
        if isinstance(shape, Text):
            return self._rasterize_text(shape)
        x_scale, y_scale = self.scale.px_per_mm
        width_mm, height_mm = self.measure_size_mm(shape)
        # A transparent border prevents clipped edges when the mask is drawn at a subpixel position.
        x, y = _compute_pixel_centres(width_mm * x_scale), _compute_pixel_centres(height_mm * y_scale)
        if isinstance(shape, Polygon):
            supersampled = Image.new("L", (len(x) * _SUPERSAMPLE, len(y) * _SUPERSAMPLE))
            vertices_px = [
                ((len(x) / 2 + x_mm * x_scale) * _SUPERSAMPLE, (len(y) / 2 - y_mm * y_scale) * _SUPERSAMPLE)
                for x_mm, y_mm in shape.vertices
            ]
            ImageDraw.Draw(supersampled).polygon(vertices_px, fill=255)
            return CoverageMask(supersampled.reduce(_SUPERSAMPLE))
        if isinstance(shape, Disc):
            inside_px = (shape.radius_mm - np.hypot(x / x_scale, y[:, None] / y_scale)) * y_scale
            coverage = np.clip(inside_px + 0.5, 0, 1)
        else:
            coverage = np.outer(_compute_coverage(y, height_mm * y_scale), _compute_coverage(x, width_mm * x_scale))
        return CoverageMask(Image.fromarray(np.round(coverage * 255).astype(np.uint8)))

    def measure_size_mm(self, shape: Shape) -> tuple[float, float]:
        if isinstance(shape, Disc):
            return 2 * shape.radius_mm, 2 * shape.radius_mm
        if isinstance(shape, Box):
            return shape.width_mm, shape.height_mm
        if isinstance(shape, Polygon):
            return 2 * max(abs(x) for x, _ in shape.vertices), 2 * max(abs(y) for _, y in shape.vertices)
        width_px, height_px = self._get_font(shape).measure_size_px(shape.text, shape.wrap_mm * self._x_px_per_mm)
        return width_px / self._x_px_per_mm, height_px / self._y_px_per_mm

    def find_missing_characters(self, text: str) -> str:
        return load_font(self._font_path, 24).find_missing_characters(text)

    def render_scene(self, scene: Scene, background: str) -> Image.Image:
        """Render `scene` as an RGB image, with positions rounded to the nearest pixel."""
        image = Image.new("RGB", (self.scale.width_px, self.scale.height_px), background)
        for drawables, (dx, dy) in ((scene.fixed, (0.0, 0.0)), (scene.moving, scene.offset)):
            for drawable in drawables:
                mask, x_offset_px, _ = self._rasterize_cached(drawable.shape)
                for x_mm, y_mm in drawable.positions:
                    x, y = self.scale.to_px(x_mm + dx, y_mm + dy)
                    corner = round(x + x_offset_px - mask.width / 2), round(image.height - y - mask.height / 2)
                    image.paste(drawable.colour, corner, mask)
        return image

    def _get_font(self, text: Text) -> Font:
        return load_font(self._font_path, max(round(text.size_mm * self._y_px_per_mm), 1))

    def _rasterize_text(self, text: Text) -> CoverageMask:
        mask = self._get_font(text).render_text(text.text, text.wrap_mm * self._x_px_per_mm)
        return CoverageMask(mask, get_anchor_sign(text) * mask.width / 2, snap_to_pixels=True)


def get_anchor_sign(shape: Shape) -> int:
    """Return 1 if `shape` extends to the right of its position, -1 if to the left, and 0 if it is centred."""
    return {"left": 1, "centre": 0, "right": -1}[shape.anchor] if isinstance(shape, Text) else 0


def _compute_pixel_centres(length_px: float) -> Floats:
    pixel_count = math.ceil(length_px) + 2
    return np.arange(pixel_count) - (pixel_count - 1) / 2


def _compute_coverage(centres: Floats, length_px: float) -> Floats:
    coverage: Floats = np.minimum(centres + 0.5, length_px / 2) - np.maximum(centres - 0.5, -length_px / 2)
    return coverage.clip(0)
