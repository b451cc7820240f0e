"""One model of a document for people, and a writer for each format."""

from collections.abc import Sequence
from typing import Literal

from gaintree.render.document import html, latex, markdown, text
from gaintree.render.document.blocks import Block

DocumentFormat = Literal["text", "markdown", "latex", "html"]


def write(blocks: Sequence[Block], format: DocumentFormat, title: str = "") -> str:
    """LaTeX and HTML are whole documents."""
    if format == "html":
        return html.page(blocks, title)
    return {"text": text.text, "markdown": markdown.markdown, "latex": latex.latex}[format](blocks)


def for_notebook(blocks: Sequence[Block]) -> str:
    return f"<style>{html.STYLE}</style>{html.fragment(blocks)}"
