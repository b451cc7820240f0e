"""Make the font that PNG pictures carry with them, and its table of widths.

    pip install fonttools
    python scripts/make_font.py FOLDER

FOLDER holds Liberation Sans 2. Versions before 2 have another licence, and must not be used.
"""

import json
import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont

OUT = Path(__file__).parent.parent / "src/gaintree/render/picture/font"
FAMILY = "Gaintree Sans"  # the licence reserves the original name
# Latin, Greek, Cyrillic, Vietnamese, punctuation, currencies and common signs.
CHARACTERS = "20-7e,a0-ac,ae-17f,1a0-1b0,218-21b,384-3ce,400-45f,490-491,1ea0-1ef9,2010-2027,"
CHARACTERS += "2030,20ac,2116,2122,2190-2193,2212,221e,2248,2260,2264-2265"


def make(folder, style):
    font = TTFont(folder / f"LiberationSans-{style}.ttf", recalcTimestamp=False)
    assert font["head"].fontRevision >= 2
    # Without kerning, a line is as wide as its characters together.
    options = subset.Options(hinting=False, layout_features=[], name_IDs=[0, 1, 2, 4, 6, 13, 14])
    options.notdef_outline = True  # a character that no font has shows as a box, not as nothing
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(CHARACTERS))
    subsetter.subset(font)
    names = {1: FAMILY, 4: f"{FAMILY} {style}", 6: f"GaintreeSans-{style}"}
    for record in font["name"].names:
        record.string = names.get(record.nameID, record.string)
    font.save(OUT / f"{style.lower()}.ttf")
    by_width = {}
    for code, glyph in sorted(font.getBestCmap().items()):
        width = round(1000 * font["hmtx"][glyph][0] / font["head"].unitsPerEm)
        by_width[width] = by_width.get(width, "") + chr(code)
    return dict(sorted(by_width.items()))


if __name__ == "__main__":
    widths = {style.lower(): make(Path(sys.argv[1]), style) for style in ("Regular", "Bold")}
    (OUT / "widths.json").write_text(json.dumps(widths, ensure_ascii=False) + "\n", "utf-8")
