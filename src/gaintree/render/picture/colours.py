"""How each class looks, and a node's mix of classes as a bar."""

from dataclasses import dataclass

import numpy as np

from gaintree.arrays import Floats
from gaintree.model.tree import Tree
from gaintree.render.picture.lettering import Caption, Style, number
from gaintree.render.terminal import figure

# Okabe and Ito's palette for colour-blind readers, each with the ink that reads best on it.
_COLOURS = {
    "#e69f00": "#000000",
    "#0072b2": "#ffffff",
    "#009e73": "#000000",
    "#f0e442": "#000000",
    "#56b4e9": "#000000",
    "#d55e00": "#000000",
    "#333333": "#ffffff",
    "#cc79a7": "#000000",
}
# Further hues could not be told apart, so further classes repeat these under a pattern.
_PATTERNS = ("", "line", "dots", "stripes")
_MOST_PAINTS = len(_COLOURS) * len(_PATTERNS)
_TRACK = "#e4e7eb"


@dataclass(frozen=True)
class Paint:
    colour: str
    pattern: str = ""

    @property
    def ink(self) -> str:
        return _COLOURS.get(self.colour, "#000000")

    @property
    def tint(self) -> str:
        """Pale enough to write on."""
        channels = bytes.fromhex(self.colour[1:])
        return "#" + bytes(round(255 - 0.14 * (255 - channel)) for channel in channels).hex()

    def svg(self, x: float, y: float, width: float, height: float) -> str:
        patch = rectangle(x, y, width, height, f'fill="{self.colour}"')
        if not self.pattern or width < 4:
            return patch
        thickness, dashes = {
            "line": (2, "none"),
            "dots": (3, "3 3"),
            "stripes": (height, "1.5 3"),
        }[self.pattern]
        ink = "#000000" if self.colour == "#f0e442" else "#ffffff"
        return (
            f'{patch}<path d="M{number(x + 2)} {number(y + height / 2)}h{number(width - 3.5)}" '
            f'stroke="{ink}" stroke-width="{thickness}" stroke-dasharray="{dashes}"/>'
        )


_MEAN, _SPREAD = "#0072b2", "#9ccbe6"
OTHERS = Paint("#b4b9c0")


class Palette:
    """A paint for each class that has rows. Of many, the commonest get the plain colours."""

    def __init__(self, tree: Tree) -> None:
        self.target = tree.schema.target
        self._moments, self._range = tree.moments, (0.0, 1.0)
        if tree.moments is not None:
            means, spreads = tree.moments.T
            self._range = (
                min(means.min(), means[0] - spreads[0]),
                max(means.max(), means[0] + spreads[0]),
            )
        totals = tree.class_counts
        classes = np.flatnonzero(totals)
        self.n_others = max(len(classes) - _MOST_PAINTS, 0)
        self.plain = len(classes) <= len(_COLOURS)
        if not self.plain:
            classes = classes[np.argsort(-totals[classes], kind="stable")]
        paints = (Paint(colour, pattern) for pattern in _PATTERNS for colour in _COLOURS)
        self._paints: dict[int, Paint] = dict(zip(classes.tolist(), paints, strict=False))

    def paint(self, code: int) -> Paint:
        if self._moments is not None:
            return Paint(_MEAN)
        return self._paints.get(code, OTHERS)

    def legend(self) -> list[tuple[str, Paint]]:
        if self._moments is not None:
            low, high = (figure(end, self._moments[0, 1]) for end in self._range)
            return [
                ("mean", Paint(_MEAN)),
                (f"± 1 sd, on a scale from {low} to {high}", Paint(_SPREAD)),
            ]
        entries = [(self.target.format(code), paint) for code, paint in self._paints.items()]
        return entries + [(f"the other {self.n_others:,}", OTHERS)] * bool(self.n_others)

    def mix(self, node: int, counts: Floats) -> list[tuple[float, Paint]]:
        """A bar's parts: the weights that are not 0, in the legend's order."""
        if self._moments is not None:
            low, middle, high = self.reach(node)
            lengths = low, middle - low, 0.02, high - middle, 1 - high
            colours = map(Paint, (_TRACK, _SPREAD, _MEAN, _SPREAD, _TRACK))
            return [(counts[0] * n, paint) for n, paint in zip(lengths, colours, strict=True) if n]
        parts = [(float(counts[code]), paint) for code, paint in self._paints.items()]
        if self.n_others:
            parts.append((float(np.delete(counts, list(self._paints)).sum()), OTHERS))
        return [part for part in parts if part[0] > 0]

    def reach(self, node: int) -> tuple[float, float, float]:
        """A quantity's mean less its sd, its mean, and its mean plus its sd, from 0 to 1."""
        assert self._moments is not None
        mean, spread = self._moments[node]
        low, middle, high = np.interp([mean - spread, mean, mean + spread], self._range, (0, 1))
        return low, middle, high

    def bar(
        self, node: int, counts: Floats, x: float, y: float, width: float, height: float
    ) -> str:
        """SVG. Each class has its count written on it, where there is room."""
        if self._moments is not None:
            low, middle, high = (x + share * width for share in self.reach(node))
            return (
                rectangle(x, y, width, height, f'fill="{_TRACK}"')
                + rectangle(low, y, high - low, height, f'fill="{_SPREAD}"')
                + rectangle(
                    min(max(middle - 1.5, x), x + width - 3), y, 3, height, f'fill="{_MEAN}"'
                )
            )
        parts, total = [], float(counts.sum())
        for weight, paint in self.mix(node, counts):
            length = width * weight / total
            parts.append(paint.svg(x, y, length, height))
            if parts[1:] and length > 3:
                # A seam, so that neighbours differ by more than hue.
                parts.append(f'<path d="M{number(x)} {number(y)}v{height}" stroke="#ffffff"/>')
            count = Caption((amount(weight),), Style(11, colour=paint.ink))
            if not paint.pattern and count.width + 5 <= length:
                parts.append(count.svg(x + length / 2, y + (height - count.height) / 2))
            x += length
        return "".join(parts) or rectangle(x, y, width, height, f'fill="{_TRACK}"')


def amount(weight: float) -> str:
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def rectangle(x: float, y: float, width: float, height: float, attributes: str) -> str:
    return (
        f'<rect x="{number(x)}" y="{number(y)}" '
        f'width="{number(width)}" height="{number(height)}" {attributes}/>'
    )
