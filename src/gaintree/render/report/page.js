"use strict";
const outline = document.querySelector(".outline");
const items = [...outline.children];
const depthOf = item => Number(item.getAttribute("aria-level"));
const foldOf = item => item.querySelector(".fold");
const nameOf = item => item.querySelector(".name");
const isOpen = button => button.getAttribute("aria-expanded") === "true";

const parents = new Map();
const path = [];
for (const item of items) {
  path.length = depthOf(item) - 1;
  parents.set(item, path.at(-1));
  path.push(item);
}

function refresh() {
  for (const item of items.slice(1)) {
    const parent = parents.get(item);
    item.hidden = parent.hidden || !isOpen(foldOf(parent));
  }
}

function setOpen(chosen, open) {
  for (const item of chosen) foldOf(item)?.setAttribute("aria-expanded", open);
  refresh();
}

function showWorking(item, show) {
  const working = item.querySelector(".panel");
  if (!working) return;
  nameOf(item).setAttribute("aria-expanded", show);
  working.hidden = !show;
}

outline.addEventListener("click", ({target}) => {
  const item = target.closest(".line")?.parentElement;
  if (!item) return;
  const working = item.querySelector(".panel");
  if (working && !target.closest(".fold")) showWorking(item, working.hidden);
  else if (foldOf(item)) setOpen([item], !isOpen(foldOf(item)));
});

outline.addEventListener("keydown", event => {
  const item = event.target.closest(".line")?.parentElement;
  if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
  const shown = items.filter(other => !other.hidden);
  const place = shown.indexOf(item);
  const fold = foldOf(item);
  const go = other => other && nameOf(other).focus();
  const action = {
    ArrowDown: () => go(shown[place + 1]),
    ArrowUp: () => go(shown[place - 1]),
    ArrowRight: () => fold && (isOpen(fold) ? go(shown[place + 1]) : setOpen([item], true)),
    ArrowLeft: () => (fold && isOpen(fold) ? setOpen([item], false) : go(parents.get(item))),
    Home: () => go(shown[0]),
    End: () => go(shown.at(-1)),
    Escape: () => showWorking(item, false),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

document.querySelector("#unfold")?.addEventListener("click", () => setOpen(items, true));
document.querySelector("#fold")?.addEventListener("click", () => setOpen(items.slice(1), false));

// Within a notebook's frame, following a link would load the notebook's own address.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", event => {
    event.preventDefault();
    const place = document.getElementById(link.getAttribute("href").slice(1)) ?? items[0];
    if (parents.has(place)) {
      const above = [];
      for (let item = parents.get(place); item; item = parents.get(item)) above.push(item);
      setOpen([...above, place], true);
      showWorking(place, true);
    }
    (parents.has(place) ? nameOf(place) : place).focus({preventScroll: true});
    place.scrollIntoView();
  });
}

// On a narrow screen the picture scrolls. Start at its root.
const picture = document.querySelector(".picture");
const root = picture.querySelector("a").getBoundingClientRect();
picture.scrollLeft = root.left + root.width / 2 - innerWidth / 2;

refresh();
