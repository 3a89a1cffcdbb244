"""Fallback fonts for characters that matplotlib's default font lacks, as in a Japanese group name."""

from functools import cache
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.text import Text


def add_fallback_fonts(figure: Figure) -> None:
    """Extend each text's font family with installed fonts that have its missing glyphs."""
    for text in figure.findobj(Text):
        if text.get_text().isascii():
            continue
        font_path = findfont(text.get_fontproperties())
        missing_characters = [character for character in text.get_text() if not _has_glyph(font_path, character)]
        if fallback_fonts := [font for character in missing_characters if (font := _find_font_with_glyph(character))]:
            text.set_fontfamily([text.get_fontname(), *dict.fromkeys(fallback_fonts)])


@cache
def _find_font_with_glyph(character: str) -> str | None:
    # The Last Resort font has a placeholder box for every character.
    upright_fonts = [font for font in fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name]
    sorted_fonts = sorted(upright_fonts, key=lambda font: (font.weight != 400, font.name))
    return next(
        (font.name for font in sorted_fonts if Path(font.fname).exists() and _has_glyph(font.fname, character)), None
    )


def _has_glyph(font_path: str, character: str) -> bool:
    return character.isascii() or get_font(font_path).get_char_index(ord(character)) != 0
