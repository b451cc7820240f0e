"""A document as LaTeX."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import zip_longest

from gaintree.render import escape
from gaintree.render.document.blocks import (
    Block,
    Code,
    Equations,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Prose,
    Span,
    Text,
    narrowed,
    plain,
)
from gaintree.render.document.maths import APPLIED, THIN, Maths, is_tall
from gaintree.render.terminal import width

_SYMBOLS = {
    **{"−": "-", "×": r"\times ", "·": r"\cdot ", "Σ": r"\sum", "…": r"\cdots ", "≥": r"\ge "},
    "χ": r"\chi ",
    # A bar would end a cell of a Markdown table, and Markdown eats the backslash of \, .
    **{"|": r"\vert ", THIN.text: "", APPLIED.text: ""},
}
_LAYOUT = r"""\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}\setlength{\jot}{6pt}
\raggedright\allowdisplaybreaks"""
_LINE = 96  # characters of a table that fit the page
_LONGEST_TABULAR = 30  # rows; a longer table runs over pages


def latex(blocks: Iterable[Block]) -> str:
    body = "\n\n".join([_LAYOUT, *map(_block, blocks)])
    return escape.latex_document(body, "amsmath,array,booktabs,longtable")


def formula(maths: Maths, can_write: Callable[[str], bool] = lambda text: True) -> str:
    """For maths mode. A label that it cannot write gives way to its stand-in."""
    parts = [formula(part, can_write) for part in maths.parts]
    match maths.tag:
        case "row" | "factor":
            return "".join(parts)
        case "fraction":
            return r"\frac{{{}}}{{{}}}".format(*parts)
        case "subscript":
            # After a space, Markdown would take the underscore to open emphasis.
            return f"{parts[0].rstrip()}_{{{parts[1]}}}"
        case "square":
            return f"{parts[0]}^2"
        case "root":
            return rf"\sqrt{{{parts[0]}}}"
        case "brackets":
            return rf"\left({parts[0]}\right)" if is_tall(maths) else f"({parts[0]})"
        case "name":
            return (
                rf"\{maths.text} "
                if maths.text in ("log", "ln", "max")
                else rf"\mathrm{{{maths.text}}}"
            )
        case "label":
            return rf"\text{{{escape.latex(maths.text)}}}" if can_write(maths.text) else parts[0]
        case "operator":
            return f" {_SYMBOLS.get(maths.text, maths.text).strip()} "
        case "number":
            return maths.text.replace(",", "{,}")
    return _SYMBOLS.get(maths.text, maths.text)


def aligned(block: Equations, write: Callable[[Maths], str] = formula) -> str:
    """The lines of an align or aligned environment."""
    return " \\\\\n".join(
        (f"{write(left)} &" if left else "&" if terms[0][0] == "=" else r"&\quad {} ")
        + " ".join(f"{_SYMBOLS.get(sign, sign)} {write(maths)}" for sign, maths in terms)
        for left, terms in block.lines()
    )


def _text(text: Text) -> str:
    return "".join(map(_span, text))


def _span(span: Span) -> str:
    if isinstance(span, Maths):
        return f"${formula(span)}$"
    if isinstance(span, Code):
        return rf"\texttt{{{escape.latex(span)}}}"
    if isinstance(span, Prose):
        return escape.latex(re.sub(r"^-(?=\d)", "−", span))
    return escape.latex(span).replace(r"\_", r"\_\allowbreak{}")  # a long name may break


def _block(block: Block) -> str:
    match block:
        case Heading():
            return rf"\{'sub' * (block.level - 1)}section*{{{_text(block.text)}}}"
        case Paragraph(tone="result"):
            return rf"\textbf{{\boldmath {_text(block.text)}}}"
        case Paragraph(tone="aside"):
            return rf"{{\small {_text(block.text)}\par}}"
        case Paragraph():
            return _text(block.text)
        case Equations():
            # After a blank line, a display would stand under an empty line of its own.
            return (
                f"\\vspace{{-\\baselineskip}}\\begin{{align*}}\n{aligned(block)}\n\\end{{align*}}"
            )
        case Grid():
            return _table(block.without_bars())
        case Listing():
            lines = (escape.latex(line).replace("   ", "~~~") for line in block.text.split("\n"))
            body = "\\par\n".join(lines)
            return f"{{\\ttfamily\\small\\frenchspacing\\parskip0pt\n{body}\\par}}\\medskip"


def _table(block: Grid) -> str:
    def line(cells: Iterable[Text], bold: bool = False) -> str:
        written = (rf"\textbf{{{_text(c)}}}" if bold and c else _text(c) for c in cells)
        return " & ".join(written) + r" \\"

    rows = [line(row, i == block.marked) for i, row in enumerate(block.rows)]
    if block.listing:  # it has many columns, so each word of a heading has a line
        words = [plain(cell).split(" ", 1)[::-1] for cell in block.head]
        *above, last = (
            [(w,) for w in row] for row in list(zip_longest(*words, fillvalue=""))[::-1]
        )
        block, rules = replace(block, head=last), [r"\toprule", *map(line, above)]
    else:
        rules = [r"\toprule"]
    head, spec = [*rules, line(block.head), r"\midrule"], _columns(block)
    if len(rows) > _LONGEST_TABULAR:
        lines = [rf"\begin{{longtable}}{{{spec}}}", *head, r"\endhead", *rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{longtable}"])
    lines = [rf"\begin{{center}}\begin{{tabular}}{{{spec}}}", *head, *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}\end{center}"])


def _columns(block: Grid) -> str:
    """Text columns wrap, the widest first, where the table would be too wide."""
    columns = zip(block.head, *block.rows, strict=True)
    sizes = [max(width(plain(cell)) for cell in column) for column in columns]
    fitted = narrowed(sizes, block.align, _LINE - 3 * len(sizes))
    wrapped = r">{{\raggedright\arraybackslash}}p{{{:.2f}\linewidth}}"
    return "".join(
        "r" if side == ">" else "l" if room == size else wrapped.format(room / _LINE)
        for size, room, side in zip(sizes, fitted, block.align, strict=True)
    )
