"""A document as HTML with MathML, which browsers set without any script or font to fetch."""

from collections.abc import Iterable
from html import escape

from gaintree.render.document.blocks import (
    Bar,
    Block,
    Code,
    Equations,
    Grid,
    Heading,
    Listing,
    Paragraph,
    Span,
    Term,
    Text,
    plain,
)
from gaintree.render.document.maths import APPLIED, THIN, Maths, is_tall
from gaintree.render.terminal import printable

# Colours are tints of the text's own, so that a dark notebook shows them as well as a light one.
STYLE = """\
.gt-document{line-height:1.5}
.gt-document>p{max-width:52em}
.gt-document h2{font-size:1.4em;margin:1.4em 0 .4em}
.gt-document h3{font-size:1.15em;margin:1.4em 0 .4em}
.gt-document h2,.gt-document h3{break-after:avoid}
.gt-document>:first-child{margin-top:0}
.gt-document p{margin:.6em 0;overflow-wrap:anywhere}
.gt-document .result{font-weight:600;border-left:3px solid #0072b2;padding:.1em 0 .1em .7em}
.gt-document .aside{font-size:.9em;opacity:.8}
.gt-document math{font-size:1.1em;\
font-family:"Latin Modern Math","STIX Two Math","Cambria Math",math}
.gt-document .equations{display:grid;grid-template-columns:max-content 1fr;align-items:baseline;\
gap:.15em 0;margin:.7em 0 .7em 1em;overflow-x:auto;padding:.2em 0;break-inside:avoid}
.gt-document .equations math{math-style:normal;margin-block:.2em}
.gt-document .equations>:nth-child(odd){text-align:right}
.gt-document .equations .on{padding-left:1.2em}
.gt-document .table{overflow-x:auto;margin:.8em 0 .8em 1em;break-inside:avoid}
.gt-document table{border-collapse:collapse;width:auto;margin:0;font-size:1em;table-layout:auto;\
border-block:1.5px solid;font-variant-numeric:tabular-nums}
.gt-document th,.gt-document td{padding:.2em .7em;text-align:right;vertical-align:baseline}
.gt-document th{font-weight:600;border-bottom:1px solid}
.gt-document th.l,.gt-document td.l{text-align:left}
.gt-document td.l:last-child:not(:nth-child(-n+3),.long){white-space:nowrap}
.gt-document td.long{min-width:16em}
.gt-document tr.marked{font-weight:600;background:#0072b222}
.gt-document pre{margin:.8em 0 .8em 1em;overflow-x:auto}
.gt-document .track{display:block;width:7em}
.gt-document .track>span{display:block;height:.8em;background:#0072b2;print-color-adjust:exact}
.gt-document code{white-space:nowrap}
"""
_LONG = 40  # characters, past which a cell of words wraps
_LEAVES = {"number": "mn", "variable": "mi", "label": "mtext", "operator": "mo"}
_TREES = {"row": "mrow", "fraction": "mfrac", "subscript": "msub", "root": "msqrt"}
_SYMBOLS = {
    **dict.fromkeys((THIN.text, APPLIED.text), '<mspace width=".17em"/>'),
    "−": '<mo form="prefix">−</mo>',
    "Σ": '<mo largeop="false">∑</mo>',
    ",": "<mo>,</mo>",
}


def fragment(blocks: Iterable[Block]) -> str:
    """It needs STYLE. The two other classes keep a notebook from reading `$` as maths."""
    body = "\n".join(map(_block, blocks))
    return f'<div class="gt-document tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def page(blocks: Iterable[Block], title: str) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width,initial-scale=1">\n'
        f'<title>{_span(title)}</title>\n<link rel="icon" href="data:,">\n<style>\n'
        ":root{color-scheme:light dark}\n"
        "body{font:17px system-ui,sans-serif;max-width:52em;margin:2em auto;padding:0 1em}\n"
        f"{STYLE}</style>\n{fragment(blocks)}\n</html>\n"
    )


def _mathml(maths: Maths) -> str:
    inner = "".join(map(_mathml, maths.parts))
    match maths.tag:
        case "factor":
            return inner
        case "square":
            return f"<msup>{inner}<mn>2</mn></msup>"
        case "brackets":
            fixed = "" if is_tall(maths) else ' stretchy="false"'
            return f"<mrow><mo{fixed}>(</mo>{inner}<mo{fixed}>)</mo></mrow>"
        case "name":
            return f"<mi>{maths.text}</mi>"
        case "symbol":
            return _SYMBOLS.get(maths.text, f'<mi mathvariant="normal">{maths.text}</mi>')
        case tag if tag in _TREES:
            return f"<{_TREES[tag]}>{inner}</{_TREES[tag]}>"
    return f"<{_LEAVES[maths.tag]}>{_span(maths.text)}</{_LEAVES[maths.tag]}>"


def _span(span: Span) -> str:
    if isinstance(span, Maths):
        return f"<math>{_mathml(span)}</math>"
    if isinstance(span, Bar):
        return f'<span class="track"><span style="width:{span.length:.1%}"></span></span>'
    written = escape(printable(span))
    return f"<code>{written}</code>" if isinstance(span, Code) else written


def _text(text: Text) -> str:
    return "".join(map(_span, text))


def _terms(terms: list[Term]) -> str:
    """A formula for each term, so that a narrow window can wrap between them."""
    written = (f'<math><mo form="infix">{sign}</mo>{_mathml(m)}</math>' for sign, m in terms)
    return (
        ("<div>" if terms[0][0] == "=" else '<div class="on">') + "<wbr>".join(written) + "</div>"
    )


def _cells(tag: str, cells: Iterable[Text], align: str) -> str:
    def written(cell: Text, side: str) -> str:
        kind = "l long" if len(plain(cell)) > _LONG else "l"
        return (f'<{tag} class="{kind}">' if side == "<" else f"<{tag}>") + f"{_text(cell)}</{tag}>"

    return "".join(map(written, cells, align))


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h{block.level + 1}>{_text(block.text)}</h{block.level + 1}>"
        case Paragraph():
            tone = "" if block.tone == "plain" else f' class="{block.tone}"'
            return f"<p{tone}>{_text(block.text)}</p>"
        case Equations():
            lines = (f"<div>{_span(left or '')}</div>{_terms(t)}" for left, t in block.lines())
            return f'<div class="equations">{"".join(lines)}</div>'
        case Grid():
            head = f"<thead><tr>{_cells('th', block.head, block.align)}</tr></thead>"
            rows = "".join(
                ('<tr class="marked">' if i == block.marked else "<tr>")
                + f"{_cells('td', row, block.align)}</tr>"
                for i, row in enumerate(block.rows)
            )
            return f'<div class="table"><table>{head}<tbody>{rows}</tbody></table></div>'
        case Listing():
            return f"<pre>{escape(block.text)}</pre>"
