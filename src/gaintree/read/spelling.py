"""What two spellings of one text share."""

import re
import unicodedata

# Spaces, with those of no width, and the NULs that fixed-width exports pad with.
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\u2060\ufeff"
# Full-width letters, and what word processors make of dashes, quotes and dots.
_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    ord(typeset): plain for typeset, plain in zip("−–—‐‘’“”…", [*"----''\"\"", "..."], strict=True)
}
_ODD_SPACE = re.compile("[\xa0\u202f]")


def trimmed(text: str) -> str:
    """The text without what cannot be seen: padding, and how its accents are stored."""
    if text.isascii() and "\0" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", text.strip(_PADDING)))


def folded(text: str) -> str:
    """What spellings share that differ only by case, spaces around them or a full stop after."""
    text = trimmed(text).lower()
    if text[-1:] == "." and text[-2:-1].isalpha():
        text = text[:-1]
    return text if text.isascii() else text.translate(_PLAIN)
