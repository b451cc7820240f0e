"""Headless Chromium, for tests that need real text boxes, clicks and keys."""

import shutil
from contextlib import contextmanager

import pytest

# Text in each SVG that meets other text or a line, or that leaves its box or the picture.
_FAULTS = """() => {
  const faults = [], slack = 0.6;
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const inside = (a, b) => a.left >= b.left - slack && a.right <= b.right + slack
    && a.top >= b.top - slack && a.bottom <= b.bottom + slack;
  const boxOf = element => element.getBoundingClientRect();
  const pictures = document.querySelectorAll("svg[font-family]");
  if (!pictures.length) faults.push("there is no picture");
  for (const svg of pictures) {
    const texts = [...svg.querySelectorAll("text")].map(text => [text.textContent, boxOf(text)]);
    const frames = [...svg.querySelectorAll("rect[rx='6']:not(:has(+ rect[rx='6']))")].map(boxOf);
    const points = [...svg.querySelectorAll("path[fill=none]")].flatMap(path =>
      Array.from({length: path.getTotalLength() / 4}, (_, i) =>
        path.getPointAtLength(4 * i + 2).matrixTransform(path.getScreenCTM())));
    if (!texts.length || !frames.length) faults.push("nothing was drawn");
    texts.forEach(([words, box], i) => {
      if (!inside(box, boxOf(svg))) faults.push(`${words} is clipped`);
      if (frames.some(f => meet(box, f) && !inside(box, f))) faults.push(`${words} leaves a box`);
      if (points.some(p => p.x > box.left && p.x < box.right && p.y > box.top && p.y < box.bottom))
        faults.push(`${words} meets a line`);
      for (const [other, its] of texts.slice(0, i))
        if (meet(box, its)) faults.push(`${words} meets ${other}`);
    });
    frames.forEach((frame, i) => {
      if (!inside(frame, boxOf(svg))) faults.push("a box is clipped");
      if (frames.slice(0, i).some(other => meet(frame, other))) faults.push("two boxes meet");
    });
  }
  return faults;
}"""

# The least contrast, as WCAG defines it, of any text outside a picture; and the page's luminance.
CONTRAST = """() => {
  const parts = colour => colour.match(/[\\d.]+/g).map(Number);
  const linear = c => c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
  const ground = element => {
    const own = parts(getComputedStyle(element).backgroundColor);
    return own.length === 3 ? light(own) : ground(element.parentElement);
  };
  const ratios = [...document.querySelectorAll("body :not(svg *, script)")]
    .filter(element => [...element.childNodes].some(node => node.data?.trim()))
    .map(element => [light(parts(getComputedStyle(element).color)), ground(element)])
    .map(pair => (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05));
  return [Math.min(...ratios), ground(document.body)];
}"""


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program)
        yield browser
        browser.close()


def picture_faults(page):
    return page.evaluate(_FAULTS)
