// Every page works without this file. It updates pages in place, and suggests as one types.

const announcer = document.getElementById("announcer");
const isCalm = matchMedia("(prefers-reduced-motion: reduce)");
const TYPING_PAUSE_MS = 120;
let latestVisit, latestSearch, typing;
let shownAddress = location.pathname + location.search;

async function fetchPage(url, signal) {
  const response = await fetch(url, { signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("main")) throw new Error(`Not a page: ${url}`);
  return page;
}

function addressOf(form) {
  const url = new URL(form.action);
  url.search = new URLSearchParams(new FormData(form));
  return url;
}

const topsOfRows = () =>
  new Map([...document.querySelectorAll(".row")].map((row) => [row.id, row.offsetTop]));

function slideRows(oldTops) {
  if (isCalm.matches) return;
  for (const row of document.querySelectorAll(".row")) {
    const shift = oldTops.get(row.id) - row.offsetTop;
    const from = Number.isNaN(shift) ? { opacity: 0 } : { translate: `0 ${shift}px` };
    if (shift !== 0) row.animate([from, {}], { duration: 450, easing: "ease-out" });
  }
}

// Swaps the content, and keeps what the reader was doing: focus, scrolling and open sections.
// If the control that was used is gone, the focus goes to where the address points.
function show(page, hash, control) {
  const [controlTop, rowTops] = [control.getBoundingClientRect().top, topsOfRows()];
  const kept = [...document.querySelectorAll("main details[id], main .pane")];
  const states = kept.map(({ id, open, scrollTop }) => ({ id, open, scrollTop }));
  document.title = page.title;
  for (const part of [".top nav", "main"]) {
    document.querySelector(part).replaceWith(page.querySelector(part));
  }
  const [same, target] = [control.id, hash.slice(1)].map((id) => document.getElementById(id));
  if (same || target) {
    for (const { id, ...state } of states) Object.assign(document.getElementById(id) ?? {}, state);
  }
  if (same) {
    same.focus({ preventScroll: true });
    scrollBy(0, same.getBoundingClientRect().top - controlTop);
  } else {
    (target ?? document.querySelector("h1")).focus();
  }
  announcer.textContent = document.querySelector("[data-announce]")?.textContent ?? page.title;
  slideRows(rowTops);
}

async function visit(url, { control = document.activeElement, isNew = true } = {}) {
  latestVisit?.abort();
  const { signal } = (latestVisit = new AbortController());
  document.body.classList.add("busy");
  try {
    show(await fetchPage(url, signal), url.hash, control);
    if (isNew) history.pushState(null, "", url.pathname + url.search);
    shownAddress = location.pathname + location.search;
  } catch {
    if (signal.aborted) return;
    location.assign(url); // The browser tells best what is wrong.
  }
  document.body.classList.remove("busy");
}

const isThisPage = (url) => url.origin === location.origin && url.pathname === location.pathname;

document.addEventListener("click", (event) => {
  const link = event.target.closest("main a[href], [role=option]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const url = new URL(link.href);
  if (!isThisPage(url) || link.getAttribute("href").startsWith("#")) return;
  event.preventDefault();
  const form = link.closest(".finder");
  if (form) {
    form.reset();
    close(form);
  }
  visit(url, { control: link });
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.matches(".finder")) {
    event.preventDefault();
    const chosen = form.querySelector("[aria-selected=true]") ?? (await search(form))[0];
    chosen?.click();
  } else if (isThisPage(addressOf(form))) {
    event.preventDefault();
    visit(addressOf(form));
  }
});

addEventListener("popstate", () => {
  if (shownAddress !== location.pathname + location.search) {
    visit(new URL(location.href), { isNew: false });
  }
});

// Finders are comboboxes whose options are the links of the page that their form leads to.

function suggest(form, links, note = "") {
  const list = form.querySelector("[role=listbox]");
  links.forEach((link, number) => {
    Object.assign(link, { id: `${list.id}-${number}`, role: "option", tabIndex: -1 });
  });
  list.replaceChildren(...links);
  form.querySelector("output").textContent = note;
  form.elements.q.ariaExpanded = links.length > 0;
  form.elements.q.removeAttribute("aria-activedescendant");
}

async function search(form) {
  clearTimeout(typing);
  latestSearch?.abort();
  const { signal } = (latestSearch = new AbortController());
  try {
    const page = await fetchPage(addressOf(form), signal);
    const links = [...page.querySelectorAll(".matches a")];
    suggest(form, links, links.length ? "" : page.querySelector("[data-announce]").textContent);
    return links;
  } catch {
    if (!signal.aborted) suggest(form, [], "The server does not answer.");
    return [];
  }
}

function close(form) {
  clearTimeout(typing);
  latestSearch?.abort();
  suggest(form, []);
}

function step(form, by) {
  const options = [...form.querySelectorAll("[role=option]")];
  if (!options.length) return search(form);
  const now = options.findIndex((option) => option.ariaSelected === "true");
  const next = options.at((now < 0 ? Math.min(by, 0) : now + by) % options.length);
  for (const option of options) option.ariaSelected = option === next;
  form.elements.q.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
}

function onFinder(type, listener) {
  document.addEventListener(type, (event) => {
    const form = event.target.closest(".finder");
    if (form) listener(form, event);
  });
}

onFinder("input", (form) => {
  clearTimeout(typing);
  form.querySelector("[aria-selected=true]")?.removeAttribute("aria-selected");
  typing = setTimeout(search, TYPING_PAUSE_MS, form);
});
onFinder("focusout", close);
onFinder("keydown", (form, event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") close(form);
  if (by) {
    event.preventDefault();
    step(form, by);
  }
});
// Pressing an option must not take the focus, which would close the list before the click.
onFinder("mousedown", (form, event) => {
  if (event.target.closest("[role=listbox]")) event.preventDefault();
});
