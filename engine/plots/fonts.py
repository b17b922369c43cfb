"""Finds fonts for the characters that matplotlib's own lacks, such as Chinese ones in a model's name."""

from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_OWN_FAMILY = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], set[str]]:
    """The families that have its characters between them, and any characters that no font here has.

    The files are searched afresh, since matplotlib's own list of them misses a font that is newly installed.
    """
    families = [_OWN_FAMILY]
    missing = _lacking(FT2Font(font_manager.findfont(_OWN_FAMILY)), set(text))
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=_plainest_first):
        try:
            font = FT2Font(path)
            still_missing = _lacking(font, missing)
            if font.scalable and still_missing != missing:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing = still_missing
        except (OSError, RuntimeError):
            continue  # FreeType cannot read it
        if not missing:
            break
    return families, missing


def _lacking(font: FT2Font, characters: set[str]) -> set[str]:
    return {each for each in characters if not font.get_char_index(ord(each))}


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = Path(path).stem.lower()
    return "sans" not in name, "regular" not in name, name
