"""Text rendering for any script, with shaping, bidirectional ordering and Unicode line breaking.

Matplotlib's wheels include FreeType, HarfBuzz and the bidirectional algorithm on every platform; Pillow's do not. ICU
provides the line break opportunities, which for Thai require a dictionary.
"""

import math
import re
import unicodedata
import warnings
from functools import cache, lru_cache
from pathlib import Path

from icu4py.breakers import CharacterBreaker, LineBreaker
from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags
from PIL import Image, ImageFont

from dbayes.conditions.errors import UserError

LINE_SPACING = 1.45
_BORDER_PX = 2
# FreeType's unit is 1/64 pixel.
_SUBPIXELS = 64
_LEFT_TO_RIGHT, _RIGHT_TO_LEFT = "\N{LEFT-TO-RIGHT MARK}", "\N{RIGHT-TO-LEFT MARK}"
_SIGNED_NUMBER = re.compile(r"(?<!\w)[−+-]\d+(?:[.,]\d+)?")


class Font:
    def __init__(self, path: str | None, size_px: int) -> None:
        self._face = FT2Font(_find_font_file(path))
        self._face.set_size(size_px, 72)
        self._size_px = size_px
        self._get_width_px = lru_cache(1024)(self._measure_width_px)

    def find_missing_characters(self, text: str) -> str:
        """Return the printable characters of `text` for which this font has no glyph."""
        visible_characters = sorted(
            character for character in set(text) if character.isprintable() and character != " "
        )
        return "".join(character for character in visible_characters if not self._face.get_char_index(ord(character)))

    def measure_size_px(self, text: str, max_width_px: float) -> tuple[float, float]:
        lines = self.layout_lines(text, max_width_px)
        return max(map(self._get_width_px, lines)), len(lines) * LINE_SPACING * self._size_px

    def render_text(self, text: str, max_width_px: float) -> Image.Image:
        """Render `text` as an 8-bit coverage image, with each line centred."""
        lines, line_height_px = self.layout_lines(text, max_width_px), round(LINE_SPACING * self._size_px)
        width_px = math.ceil(max(map(self._get_width_px, lines))) + 2 * _BORDER_PX
        image = Image.new("L", (width_px, line_height_px * len(lines) + 2 * _BORDER_PX))
        face = self._face
        # Distance of the baseline below the vertical centre of a line.
        baseline_px = (face.ascender + face.descender) / 2 / face.units_per_EM * self._size_px
        for line_index, line in enumerate(lines):
            if not self._measure_width_px(line):
                continue
            face.draw_glyphs_to_bitmap()
            glyph_mask = Image.fromarray(face.get_image())
            _, height = face.get_width_height()
            top_px = (
                _BORDER_PX
                + line_height_px * (line_index + 0.5)
                + baseline_px
                - (height - face.get_descent()) / _SUBPIXELS
            )
            image.paste(255, ((width_px - glyph_mask.width) // 2 + 1, round(top_px) - 1), glyph_mask)
        return image

    def layout_lines(self, text: str, max_width_px: float) -> list[str]:
        """Wrap `text` to `max_width_px`, and add the direction marks of its paragraph to each line."""
        return [
            _add_direction_marks(line, paragraph)
            for paragraph in text.split("\n")
            for line in self._wrap_paragraph(paragraph, max_width_px)
        ]

    def _wrap_paragraph(self, paragraph: str, max_width_px: float) -> list[str]:
        if max_width_px == math.inf:
            return [paragraph]
        lines, line_width_px = [""], 0.0
        # A no-break space keeps "100 %" on one line.
        for word in LineBreaker(paragraph.replace(" %", "\xa0%"), "und"):
            for segment in CharacterBreaker(word, "und") if self._measure_advance_px(word) > max_width_px else [word]:
                if lines[-1] and line_width_px + self._measure_advance_px(segment) > max_width_px:
                    lines.append("")
                    line_width_px = 0.0
                lines[-1] += segment
                line_width_px += self._measure_advance_px(segment)
        return [line.rstrip() for line in lines]

    def _measure_advance_px(self, word: str) -> float:
        """Return the advance width of `word`. It is measured between two bars, because spaces have no bounding box."""
        return self._get_width_px(f"|{word}|") - self._get_width_px("||")

    def _measure_width_px(self, line: str) -> float:
        """Return the width of the bounding box of `line`. As a side effect, load `line` into the font face."""
        if not line.strip(f" {_LEFT_TO_RIGHT}{_RIGHT_TO_LEFT}"):
            return 0
        # Suppress missing-glyph warnings: `check_fit` reports missing characters once.
        with warnings.catch_warnings(action="ignore"):
            self._face.set_text(line, flags=LoadFlags.TARGET_LIGHT)
        width, _ = self._face.get_width_height()
        return width / _SUBPIXELS


def _add_direction_marks(line: str, paragraph: str) -> str:
    """Add the direction marks of `paragraph` to `line`.

    The majority of letters sets the direction, not the first letter: a Hebrew sentence can start with the key name P.
    """
    directions = [unicodedata.bidirectional(character) for character in paragraph]
    right_to_left_count = directions.count("R") + directions.count("AL")
    if not right_to_left_count:
        return line
    if right_to_left_count < directions.count("L"):
        return _LEFT_TO_RIGHT + line
    # Without the isolate, −500 would be rendered as 500−.
    isolated = _SIGNED_NUMBER.sub("\N{LEFT-TO-RIGHT ISOLATE}\\g<0>\N{POP DIRECTIONAL ISOLATE}", line)
    return _RIGHT_TO_LEFT + isolated


def _find_font_file(path: str | None) -> str:
    """Resolve `path` to a font file.

    Pillow also searches the system font directories, so a file name is sufficient. None selects Matplotlib's DejaVu
    Sans, which is identical on all platforms.
    """
    if path is None:
        return str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    try:
        return str(ImageFont.truetype(path).path)
    except OSError:
        raise UserError(f"display.font: cannot open '{path}'. Specify the full path of a .ttf or .otf file.") from None


load_font = cache(Font)
