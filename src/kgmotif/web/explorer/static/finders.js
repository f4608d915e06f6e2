// Search boxes as comboboxes. Their options are the links of the page that their form leads to.

import { addressOf, fetchPage, follow, isPlainClick } from "./visits.js";

const TYPING_PAUSE_MS = 120;
let latestSearch, typing;
let entries = Promise.resolve(); // What was entered is taken in order, however the answers arrive.

const fieldOf = (box) => box.querySelector("input");
const markedIn = (box) => box.querySelector("[aria-selected=true]");
const isOpen = (box) => box.querySelector("[role=option], output:not(:empty)") !== null;

// The links that a search finds, each with the address of the page that it was made for.
async function matchesAt(url, signal) {
  try {
    const main = (await fetchPage(url, signal)).querySelector("main");
    const links = [...main.querySelectorAll(".matches a")];
    for (const link of links) link.dataset.base = main.dataset.address;
    return { links, remark: main.querySelector(".remark")?.textContent };
  } catch (error) {
    return { links: [], remark: error.message };
  }
}

function suggest(box, { links = [], remark = "" }) {
  const list = box.querySelector("[role=listbox]");
  links.forEach((link, number) => {
    Object.assign(link, { id: `${list.id}-${number}`, role: "option", tabIndex: -1 });
  });
  list.replaceChildren(...links);
  box.querySelector("output").textContent = remark;
  fieldOf(box).ariaExpanded = links.length > 0;
  mark(box, null);
  box.querySelector(".popup").scrollTop = 0;
}

function mark(box, marked) {
  for (const option of box.querySelectorAll("[role=option]")) option.ariaSelected = option === marked;
  if (marked) fieldOf(box).setAttribute("aria-activedescendant", marked.id);
  else fieldOf(box).removeAttribute("aria-activedescendant");
  marked?.scrollIntoView({ block: "nearest" });
}

function stopSearching() {
  clearTimeout(typing);
  latestSearch?.abort();
}

async function search(box, url = addressOf(fieldOf(box).form)) {
  stopSearching();
  const { signal } = (latestSearch = new AbortController());
  const found = await matchesAt(url, signal);
  if (signal.aborted || !box.contains(document.activeElement)) return;
  suggest(box, found);
  if (url.searchParams.has("fact")) mark(box, found.links[0]);
}

function close(box) {
  stopSearching();
  suggest(box, {});
}

function empty(box) {
  fieldOf(box).value = "";
  close(box);
}

// A step, such as a director or a property, opens its own matches. Any other link is followed.
function choose(box, link) {
  const url = new URL(link.getAttribute("href"), location);
  if (!link.matches(".step")) return follow(url, new URL(link.dataset.base, location), fieldOf(box));
  fieldOf(box).value = url.searchParams.get("q");
  search(box, url);
}

function chooseOption(box, option) {
  empty(box);
  choose(box, option);
}

// Takes the first match. The box is free at once, and gets its words back if they find nothing.
function enter(box) {
  const field = fieldOf(box);
  const text = field.value;
  const matches = matchesAt(addressOf(field.form));
  empty(box);
  entries = entries.then(async () => {
    const found = await matches;
    const [first] = found.links;
    if (first && !(first.matches(".step") && field.value)) return choose(box, first);
    field.value ||= text;
    if (box.contains(document.activeElement)) suggest(box, found);
  });
}

function step(box, by) {
  const options = [...box.querySelectorAll("[role=option]")];
  if (!options.length) return search(box);
  const now = options.indexOf(markedIn(box));
  mark(box, options.at((now < 0 ? Math.min(by, 0) : now + by) % options.length));
}

function onBox(type, listener) {
  document.addEventListener(type, (event) => {
    const box = event.target.closest(".finder")?.querySelector(".box");
    if (box) listener(box, event);
  });
}

onBox("submit", (box, event) => {
  event.preventDefault();
  if (markedIn(box)) chooseOption(box, markedIn(box));
  else if (fieldOf(box).value.trim()) enter(box);
});

onBox("click", (box, event) => {
  const option = event.target.closest("[role=option]");
  if (option && isPlainClick(event)) {
    event.preventDefault();
    chooseOption(box, option);
  } else if (event.target === fieldOf(box) && !isOpen(box)) {
    search(box);
  }
});

onBox("input", (box) => {
  stopSearching();
  mark(box, null);
  if (fieldOf(box).value) typing = setTimeout(search, TYPING_PAUSE_MS, box);
  else close(box);
});

onBox("keydown", (box, event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(by || event.key === "Escape")) return;
  event.preventDefault();
  if (by) step(box, by);
  else if (isOpen(box)) close(box);
  else empty(box);
});

// An update of the page takes the focus for a moment, so look again after it.
onBox("focusout", (box) => setTimeout(() => box.contains(document.activeElement) || suggest(box, {})));

// Pressing an option must not take the focus, which would close the list before the click.
onBox("mousedown", (box, event) => {
  if (event.target.closest(".popup")) event.preventDefault();
});
