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

// During a search: the nodes that match, and those on the way to them.
let wanted = null;

function refresh() {
  for (const item of items.slice(1)) {
    const parent = parents.get(item);
    item.hidden = parent.hidden || !isOpen(foldOf(parent)) || (wanted !== null && !wanted.has(item));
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

const search = document.querySelector("#search");
const plain = text => text.toLowerCase().replaceAll("<=", "≤").replaceAll("!=", "≠").replace(/\s+/g, " ");
const wordsOf = item => [...nameOf(item).querySelectorAll(".label")].map(label => label.textContent).join(" → ");

function find(text) {
  const words = plain(text).trim();
  const found = new Set(words ? items.filter(item => plain(wordsOf(item)).includes(words)) : []);
  const above = new Set();
  for (const item of found) {
    for (let up = parents.get(item); up && !above.has(up); up = parents.get(up)) above.add(up);
  }
  wanted = words ? new Set([...found, ...above]) : null;
  for (const item of items) {
    item.classList.toggle("found", found.has(item));
    // What lies under a match stays within reach.
    const parent = parents.get(item);
    if (found.has(parent) || (wanted?.has(parent) && !above.has(parent))) wanted.add(item);
  }
  document.querySelector("#found").textContent = words ? `${found.size} of ${items.length} nodes` : "";
  setOpen(above, true);
}

search?.addEventListener("input", () => find(search.value));
search?.addEventListener("keydown", event => {
  const first = outline.querySelector(".found");
  if (event.key !== "Enter" || !first) return;
  event.preventDefault();
  nameOf(first).focus();
});

document.querySelector("#unfold")?.addEventListener("click", () => setOpen(items, true));
document.querySelector("#fold")?.addEventListener("click", () => setOpen(items.slice(1), false));

// Within a notebook's frame, following a link would load the notebook's own address.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", event => {
    event.preventDefault();
    const place = document.getElementById(link.getAttribute("href").slice(1)) ?? items[0];
    if (parents.has(place)) {
      if (wanted) find((search.value = ""));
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
