"""OpenGL rendering of scenes into the current window, with one texture per shape and one draw call per drawable.

PsychoPy's stimuli cost 0.3 to 2 ms each per frame, and its text stimuli leak memory when changed. Only OpenGL 1.1 calls
are used, in the legacy context that PsychoPy itself uses.
"""

import ctypes
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageColor
from pyglet import gl

from dbayes.experiment.display.raster import Rasterizer
from dbayes.experiment.engine.scene import Drawable, Scene, Shape

# The corners of a quad, shape (4, 2): as texture coordinates, and relative to the centre of a unit quad.
_TEXTURE_CORNERS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
_UNIT_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
# The vertex layout of OpenGL's GL_T2F_V3F format.
_VERTEX = np.dtype([("texture", np.float32, 2), ("position", np.float32, 2), ("depth", np.float32)])


class _Texture:
    def __init__(self, rasterizer: Rasterizer, shape: Shape, free_texture_ids: list[int]) -> None:
        mask, self.x_offset_px, self.snap_to_pixels = rasterizer.rasterize_shape(shape)
        self.size_px = np.array(mask.size)
        self.id = free_texture_ids.pop() if free_texture_ids else _generate_texture_id()
        # Reusing the IDs of garbage-collected textures bounds memory without a GL call in a finalizer.
        weakref.finalize(self, free_texture_ids.append, self.id)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.id)
        for wrap_parameter in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, wrap_parameter, gl.GL_CLAMP_TO_EDGE)
        for filter_parameter in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, filter_parameter, gl.GL_LINEAR)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_ALPHA, *mask.size, 0, gl.GL_ALPHA, gl.GL_UNSIGNED_BYTE, mask.tobytes()
        )


class _Quads(NamedTuple):
    texture: _Texture
    colour: tuple[int, ...]
    vertices: Any
    vertex_count: int


class Renderer:
    def __init__(self, rasterizer: Rasterizer) -> None:
        self._rasterizer = rasterizer
        self._free_texture_ids: list[int] = []
        # Both caches use weak references, so entries are evicted when trials release their drawables.
        self._textures: weakref.WeakValueDictionary[Shape, _Texture] = weakref.WeakValueDictionary()
        self._quads: weakref.WeakKeyDictionary[Drawable, _Quads] = weakref.WeakKeyDictionary()
        self._preloaded: tuple[Drawable, ...] = ()

    def preload_drawables(self, drawables: Iterable[Drawable]) -> None:
        """Build the textures of `drawables`, and keep them cached until the next call."""
        drawables = tuple(drawables)
        for drawable in drawables:
            self._get_quads(drawable)
        self._preloaded = drawables

    def draw_scene(self, scene: Scene, overlay: tuple[Drawable, ...] = ()) -> None:
        scale = self._rasterizer.scale
        gl.glMatrixMode(gl.GL_PROJECTION)
        gl.glLoadIdentity()
        gl.glOrtho(0, scale.width_px, 0, scale.height_px, -1, 1)
        gl.glMatrixMode(gl.GL_MODELVIEW)
        gl.glLoadIdentity()
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_BLEND)
        gl.glEnable(gl.GL_TEXTURE_2D)
        self._draw_drawables(scene.fixed + overlay)
        if scene.moving:
            (x_mm, y_mm), (x_scale, y_scale) = scene.offset, scale.px_per_mm
            gl.glTranslatef(x_mm * x_scale, y_mm * y_scale, 0)
            self._draw_drawables(scene.moving)
        gl.glDisable(gl.GL_TEXTURE_2D)

    def _draw_drawables(self, drawables: tuple[Drawable, ...]) -> None:
        for drawable in drawables:
            texture, colour, vertices, vertex_count = self._get_quads(drawable)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture.id)
            gl.glColor3ub(*colour)
            gl.glInterleavedArrays(gl.GL_T2F_V3F, 0, vertices)
            gl.glDrawArrays(gl.GL_QUADS, 0, vertex_count)

    def _get_quads(self, drawable: Drawable) -> _Quads:
        if drawable not in self._quads:
            self._quads[drawable] = self._build_quads(drawable)
        return self._quads[drawable]

    def _build_quads(self, drawable: Drawable) -> _Quads:
        texture = self._textures.get(drawable.shape) or _Texture(
            self._rasterizer, drawable.shape, self._free_texture_ids
        )
        self._textures[drawable.shape] = texture
        centres = np.array([self._rasterizer.scale.to_px(*position) for position in drawable.positions]) + np.array(
            [texture.x_offset_px, 0]
        )
        corners = centres[:, None] + _UNIT_CORNERS * texture.size_px
        if texture.snap_to_pixels:
            # Add slightly more than 0.5, so that corners halfway between two pixels all round in the same direction.
            corners = np.floor(corners + 0.501)
        vertices = np.zeros((len(centres), 4), _VERTEX)
        vertices["texture"] = _TEXTURE_CORNERS
        vertices["position"] = corners
        pointer = vertices.ctypes.data_as(ctypes.c_void_p)
        return _Quads(texture, ImageColor.getrgb(drawable.colour), pointer, vertices.size)


def _generate_texture_id() -> int:
    texture_id = gl.GLuint()
    gl.glGenTextures(1, ctypes.byref(texture_id))
    return texture_id.value
