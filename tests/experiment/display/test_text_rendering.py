"""Rendering of non-Latin scripts. The default font covers Hebrew and Arabic."""

import numpy as np
import pytest
from icu4py.breakers import LineBreaker
from scipy import ndimage, signal

from dbayes.conditions.errors import UserError
from dbayes.experiment.display.text_rendering import Font

FONT = Font(None, 40)
UNWRAPPED_WIDTH_PX = 1e4


def load_font_or_skip(name):
    try:
        return Font(name, 40)
    except UserError:
        pytest.skip(f"needs the font {name}")


def render_coverage(text, font=FONT):
    return np.array(font.render_text(text, UNWRAPPED_WIDTH_PX)) / 255


def find_column(fragment, line, font=FONT):
    """Return the pixel column at which the rendered `fragment` best matches the rendered `line`."""
    line_image, fragment_image = render_coverage(line, font), render_coverage(fragment, font)
    mismatch = signal.correlate(line_image**2, np.ones_like(fragment_image), "valid") - 2 * signal.correlate(
        line_image, fragment_image, "valid"
    )
    return mismatch.argmin()


def test_hebrew_is_right_to_left_after_leading_latin_letter():
    line = "P עוצר את הניסוי ש"
    assert find_column("ש", line) < find_column("ע", line) < find_column("P", line)
    line = "Press the key ש now"
    assert find_column("P", line) < find_column("ש", line) < find_column("w", line)


def test_minus_sign_precedes_number_in_right_to_left_text():
    line = "קנס: −700"
    assert find_column("−", line) < find_column("7", line) < find_column("ק", line)


def test_arabic_letters_join():
    assert ndimage.label(render_coverage("سلم") > 0.3)[1] == 1 and ndimage.label(render_coverage("س ل م") > 0.3)[1] == 3


def test_devanagari_vowel_is_reordered_before_consonant():
    font = load_font_or_skip("Lohit-Devanagari.ttf")
    assert find_column("क", "कि", font) > 6 > find_column("क", "की", font)


def test_japanese_and_thai_line_breaking():
    japanese, thai = load_font_or_skip("ipag.ttf"), load_font_or_skip("Garuda.ttf")
    for max_width_px in range(170, 400, 9):
        lines = japanese.layout_lines("最高の得点は100点です。よく見てから、答えます。", max_width_px)
        assert len(lines) > 1 and any("100" in line for line in lines)
        assert not any(line[0] in "。、" for line in lines)
        lines = thai.layout_lines("ผู้เข้าร่วมจะเห็นเส้นสีเขียวสองเส้น", max_width_px)
        assert len(lines) > 1 and not any(line.endswith("เ") for line in lines)


def test_icu_thai_dictionary_is_available():
    assert list(LineBreaker("จะเห็นเส้นสีเขียว", "und"))[:3] == ["จะ", "เห็น", "เส้น"]


def test_no_line_break_between_number_and_sign_or_percent():
    for max_width_px in range(170, 400, 9):
        lines = FONT.layout_lines("from 0 % to 100 %, or −500", max_width_px)
        assert len(lines) > 1 and not any(line.startswith("%") or line.endswith("−") for line in lines)


def test_overlong_word_is_split_to_max_width():
    width_px, height_px = FONT.measure_size_px("Donaudampfschifffahrtsgesellschaft mbH", 300)
    assert 250 < width_px <= 300 and height_px > 2 * 40
