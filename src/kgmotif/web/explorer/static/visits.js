// Every page works without scripts. This one updates a page in place when its links are followed.

const [alert, announcer] = ["alert", "announcer"].map((id) => document.getElementById(id));
const isCalm = matchMedia("(prefers-reduced-motion: reduce)");
const RIVALS = { mute: "boost", boost: "mute" };
const NO_ANSWER = "The server does not answer. Try again in a moment.";
let pending; // The visit that is under way: its `url`, and the `controller` that aborts it.
let shownAddress = location.pathname + location.search;

const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
// A page of matches is left for good, though it may stand at the address of an unknown user.
const isThisPage = (url) => url.origin === location.origin && url.pathname === location.pathname && !find(".matches");
// The address of the page that an element came with, as the server spells it.
const baseOf = (element) => new URL(element.closest("[data-address]")?.dataset.address ?? "", location);

// The page at an address. An error has a message for the reader.
export async function fetchPage(url, signal) {
  let response, page;
  try {
    response = await fetch(url, { signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (response.ok && page.querySelector("main")) return page;
  throw new Error(page.querySelector("[data-announce]")?.textContent ?? NO_ANSWER);
}

export function addressOf(form) {
  const url = new URL(form.action);
  url.search = new URLSearchParams(new FormData(form));
  return url;
}

// A link knows nothing of the clicks since its page was made. So it is read as a change of that
// page's address, and the same change is made to the latest one.
function rebased(url, base) {
  const latest = new URL(pending?.url ?? baseOf(find("main")));
  const [before, after, params] = [base, url, latest].map((each) => each.searchParams);
  if (after.get("user") !== params.get("user")) return url;
  for (const [name, value] of before) {
    if (!after.has(name, value)) params.delete(name, value);
  }
  for (const [name, value] of after) {
    if (before.has(name, value)) continue;
    for (const other of [name, RIVALS[name]]) params.delete(other, value);
    params.append(name, value);
  }
  latest.hash = url.hash;
  return latest;
}

const topsOfRows = () => new Map(findAll(".row").map((row) => [row.id, row.offsetTop]));

function slideRows(oldTops) {
  if (isCalm.matches) return;
  for (const row of findAll(".row")) {
    const shift = oldTops.get(row.id) - row.offsetTop;
    const from = Number.isNaN(shift) ? { opacity: 0 } : { translate: `0 ${shift}px` };
    if (shift !== 0) row.animate([from, {}], { duration: 450, easing: "ease-out" });
  }
}

// Where the reasons stand below their row, they may begin at the foot of the screen.
function revealReasons() {
  const why = find(".row[aria-current] + .why");
  if (!why || getComputedStyle(why).position === "sticky") return;
  const { top, bottom } = why.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) why.previousElementSibling.scrollIntoView();
}

// Search boxes move into the new content as they are, with their letters and their matches.
function swap(page) {
  const states = findAll("main details[id], main .pane").map(({ id, open, scrollTop }) => ({ id, open, scrollTop }));
  for (const box of findAll("main :is(.finder .box, #words:focus)")) page.getElementById(box.id)?.replaceWith(box);
  page.querySelector("[autofocus]")?.removeAttribute("autofocus");
  document.title = page.title;
  for (const part of [".top nav", "main"]) find(part).replaceWith(page.querySelector(part));
  return () => states.forEach(({ id, ...state }) => Object.assign(document.getElementById(id) ?? {}, state));
}

// Shows new content, and keeps what the reader is doing: focus, scrolling and open sections. If
// the `control` that asked for it is gone or has done its work, the focus goes where `hash` points.
function show(page, hash, control) {
  const focused = document.activeElement;
  const isDone = focused === control && control.matches(".finder input") && !control.value && hash !== `#${control.id}`;
  const [focusedTop, rowTops] = [focused.getBoundingClientRect().top, topsOfRows()];
  const openRow = find(".row[aria-current]")?.id;
  const restore = swap(page);
  const same = isDone ? null : document.getElementById(focused.id);
  const target = document.getElementById(hash.slice(1));
  if (same || target) restore();
  if (same) {
    same.focus({ preventScroll: true });
    scrollBy(0, same.getBoundingClientRect().top - focusedTop);
  } else {
    const landing = target ?? find("h1");
    landing.focus({ preventScroll: true });
    (landing.querySelector(".heading") ?? landing).scrollIntoView({ block: "nearest" });
  }
  if (find(".row[aria-current]")?.id !== openRow) revealReasons();
  find("main > .problem")?.scrollIntoView({ block: "nearest" });
  announcer.textContent = findAll("main [data-announce]").map((each) => each.textContent).join(" ") || page.title;
  slideRows(rowTops);
}

async function visit(url, control, isNew = true) {
  pending?.controller.abort();
  const controller = new AbortController();
  pending = { url, controller };
  document.body.classList.add("busy");
  alert.textContent = "";
  const page = await fetchPage(url, controller.signal).catch((error) => error);
  if (controller.signal.aborted) return;
  pending = undefined;
  document.body.classList.remove("busy");
  if (page instanceof Error) {
    alert.textContent = page.message;
    return;
  }
  if (isNew) history.pushState(null, "", page.querySelector("main").dataset.address);
  shownAddress = location.pathname + location.search;
  show(page, url.hash, control);
}

// Goes to an address that was made for the page at `base`. `control` is what the reader used.
export function follow(url, base, control) {
  if (isThisPage(url)) visit(rebased(url, base), control);
  else location.assign(url);
}

export const isPlainClick = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

document.addEventListener("click", (event) => {
  const link = event.target.closest("main a[href]:not([href^='#'], [role=option])");
  if (!link || !isPlainClick(event) || !isThisPage(new URL(link.href))) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  follow(new URL(link.href), baseOf(link), link);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches(".finder")) return;
  event.preventDefault();
  follow(addressOf(form), baseOf(form), document.activeElement);
});

document.addEventListener("change", (event) => {
  if (event.target.matches("select, [type=range]")) event.target.form.requestSubmit();
});

alert.addEventListener("click", () => (alert.textContent = ""));

addEventListener("popstate", () => {
  if (shownAddress !== location.pathname + location.search) visit(new URL(location), null, false);
});

if (find("[autofocus]")) revealReasons();
