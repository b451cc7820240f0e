"""Users' text as it must be written in Markdown and LaTeX to stay text."""

import re
import unicodedata

from gaintree.render.terminal import printable

# Markup anywhere in a line, and what starts a list or a heading's underline at its head.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!{}^@]|:(?! )|^[-+=]|(?<=\d)[.)](?= |$)|(?<=www)\.|^ | $")

_LATEX = {
    **{symbol: "\\" + symbol for symbol in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    # After \\ or \item, these would be read as an argument.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_MATHS = {
    **{"≤": "le", "≥": "ge", "≠": "ne", "≈": "approx", "∞": "infty", "→": "to", "∈": "in"},
    **{"χ": "chi", "Σ": "Sigma"},
}
_LATEX |= {symbol: rf"\ensuremath{{\{name}}}" for symbol, name in _MATHS.items()}
_LATEX["−"] = r"\ensuremath{-}"

# Beyond ASCII, what pdfLaTeX's T1 fonts hold: most of Latin-1 and Latin Extended-A.
_LATIN = {*map(chr, range(0xA1, 0x180)), *"–—‘’“”„…€"} - set("\xadĦħĸĿŀŉŦŧſ")

# Follows \documentclass in any document that holds the result of `latex`.
LATEX_PREAMBLE = r"""\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  % pdfLaTeX has no fonts for other scripts, and shows their code points. XeLaTeX shows them.
  \newcommand{\unicodetext}[2]{\texttt{\footnotesize[#2]}}
\else
  \usepackage{fontspec}
  \IfFontExistsTF{Noto Serif CJK JP}{\newfontfamily\widefont{Noto Serif CJK JP}}%
    {\let\widefont\relax}
  \newcommand{\unicodetext}[2]{{\widefont
    \iffontchar\font`#1 #1\else\texttt{\footnotesize[#2]}\fi}}
\fi
"""
# For a fragment that is pasted into a document with some other preamble.
LATEX_FALLBACK = r"\providecommand{\unicodetext}[2]{\texttt{\footnotesize[#2]}}"


def markdown(text: object) -> str:
    """Text for a paragraph, heading or table cell of CommonMark, GitHub or Jupyter."""
    return _MARKDOWN.sub(lambda m: "&#32;" if m[0] == " " else "\\" + m[0], printable(text))


def latex(text: object) -> str:
    r"""Text for LaTeX's text mode, or for `\text{}`. It needs LATEX_PREAMBLE."""
    written = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    # Pairs such as -- would be joined into one glyph.
    return re.sub(r"([-,])(?=\1)", r"\1{}", written)


def latex_document(body: str, packages: str = "amsmath,booktabs,longtable") -> str:
    """A whole document that pdfLaTeX, XeLaTeX and LuaLaTeX all compile."""
    return (
        f"\\documentclass{{article}}\n{LATEX_PREAMBLE}\\usepackage{{{packages}}}\n"
        "\\usepackage[margin=2cm]{geometry}\n"
        f"\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character.isascii() or character in _LATIN:
        return character
    if character.isspace():
        return "~"
    return rf"\unicodetext{{{character}}}{{U+{ord(character):04X}}}"
