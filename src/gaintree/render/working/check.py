"""The words for a checked answer."""

from collections.abc import Iterator

from gaintree.explanation.working import Check, Slip
from gaintree.model.clauses import Clause
from gaintree.render.document.blocks import Block, Paragraph, Text, aside, say
from gaintree.render.working.formulas import Formulas
from gaintree.render.working.phrases import MEASURES, condition, count, outcome, rounded

_SLIPS = {
    "sign": "the sign is wrong",
    "natural_log": "natural logs (ln) were used in place of base 2. Divide by ln 2 = 0.6931",
    "log10": "base-10 logs were used in place of base 2. Divide by log 2 = 0.3010",
    "log_classes": "the logs were taken to the number of classes, in place of base 2",
    "no_shares": "the weights were left out. Each log must be multiplied by its class's share",
    "no_weights": "the weights were left out. Each subset must count by its share of the rows",
    "equal_weights": "the weights were left out, and the subsets averaged. Each must count by its "
    "share of the rows",
    "added": "the remainder was added, with the wrong sign. It must be subtracted",
    "remainder": "it is the remainder, the weighted sum, which must still be subtracted from the "
    "whole set's figure",
    "unscaled": "the gain among the known rows was not scaled by their share",
    "inverted": "the ratio is upside down. The gain goes on top",
    "entropy": "it is the entropy of the whole set",
    "gini": "it is the Gini impurity of the whole set",
    "purity": "it is the sum of the squares, which must still be subtracted from 1",
    "error": "it is the error of the whole set",
    "accuracy": "it is the share of the commonest class, which must still be subtracted from 1",
    "variance": "it is the variance of the set",
    "sd": "it is the standard deviation of the set",
    "sample": "the squares were divided by one less than the number of rows. Divide by the number",
    "other_ratio": "it is the ratio at {}, but the gain picks the threshold, and not the ratio",
    "gain": "it is the plain gain",
    "gini_gain": "it is the Gini gain",
    "gain_ratio": "it is the gain ratio, not the gain",
    "split_information": "it is the split information, or intrinsic information",
    "other_gain": "it is the gain of another split, {}",
    "other_remainder": "it is the remainder of another split, {}",
    "expected_gain": "it is the expected gain, which must still be subtracted from the gain",
}
_ALSO = {
    "entropy": "the conditional entropy",
    "gini": "the Gini index of a split",
    "error": "the error after the split",
}


def verdict(formulas: Formulas, check: Check) -> Iterator[Block]:
    node = formulas.working.nodes[0]
    what = say("the {}", MEASURES[check.quantity])
    if check.subset:
        what = say("{} of the subset {}", what, _subset(check.subset))
    elif node.splits and check.quantity in (formulas.impurity, "mean"):
        what = say("{} of the whole set", what)
    elif node.splits and node.splits[0].name:
        what = say("{} of {}", what, node.splits[0].name)
    exact = say(
        "{} is {}", what, rounded(check.exact, min(max(formulas.digits, check.decimals + 2), 14))
    )
    opening = {
        "right": "{} is right: {}.",
        "rounded": "{} is right, allowing for rounding: {}.",
        "rough": "{} has too few decimals to check: {}.",
        "wrong": "{} is not right: {}.",
    }
    yield Paragraph(say(opening[check.verdict], check.given, exact), "result")
    if check.steps_rounded_to:
        steps = count(check.steps_rounded_to, "decimal")
        yield Paragraph(say("It comes out so when the steps are rounded to {}.", steps))
    elif check.verdict == "rounded":
        yield Paragraph(say("Cutting digits off, or rounding along the way, moves it that far."))
    if check.slips:
        first = "Likely slip" if check.verdict == "wrong" else "It also fits a slip"
        if check.verdict == "wrong" and check.slips[0].name in ("subset", "split_information"):
            first = "It fits another step"
        for lead, slip in zip((first, "Or this one"), check.slips, strict=False):
            yield Paragraph(
                say(
                    lead + ", which gives {}: {}.",
                    formulas.figure(slip.value),
                    _slip(formulas, slip),
                )
            )
        names = [slip.name for slip in check.slips]
        if formulas.impurity in _ALSO and {"remainder", "other_remainder"}.intersection(names):
            yield Paragraph(say(f"If your book asks for {_ALSO[formulas.impurity]}, that is it."))
        if not check.correct and (names[0] in MEASURES or names[0] == "subset"):
            subset = check.slips[0].candidate
            step = subset.outcome.removeprefix("= ") if subset else names[0]
            yield aside('To check that step, name it: `--check` "{}={}".', step, check.given)
    elif check.verdict == "wrong":
        yield Paragraph(say("It fits no common slip. Compare your counts and steps with these."))


def _subset(clause: Clause) -> Text:
    return condition(clause) if clause.column else outcome(clause)


def _slip(formulas: Formulas, slip: Slip) -> Text:
    if slip.name == "subset":
        template = f"it is the {formulas.impurity_name} of the subset {{}}"
    else:
        template = _SLIPS.get(slip.name) or f"it is the {MEASURES[slip.name]}"
    text = say(template, _subset(slip.candidate) if slip.candidate else ())
    return say("the sign is wrong, and {}", text) if slip.sign_too else text
