const IN_VIEW = 5;
const AT_ONCE = 2000;
const filter = document.getElementById("filter");
const order = document.getElementById("order");
const shown = document.getElementById("shown");

// Neither letter case, accents nor underscores keep a word from being found.
const plain = (text) =>
  text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
const counted = (number) => number.toLocaleString("en");

// A set of units is a row of bits, one for each name. listings.py writes them.
const stored = JSON.parse(document.getElementById("units").textContent);
const names = stored.names;
const rowSize = Math.ceil(names.length / 8);
const rows = await inflated(stored.rows);
let plainNames;

async function inflated(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function* membersOf(bits) {
  for (let at = 0; at < bits.length; at++) {
    for (let byte = bits[at], bit = 0; byte; byte >>= 1, bit++) {
      if (byte & 1) yield 8 * at + bit;
    }
  }
}

// The units whose names have all these words.
function unitsNamed(words) {
  plainNames ??= names.map(plain);
  const found = [];
  plainNames.forEach((name, unit) => {
    if (words.every((word) => name.includes(word))) found.push(unit);
  });
  return found;
}

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// A card's list of units. Those that the filter has found come first.
class Listing {
  constructor(paragraph) {
    const start = paragraph.dataset.row * rowSize;
    this.bits = rows.subarray(start, start + rowSize);
    this.size = Number(paragraph.dataset.size);
    this.names = paragraph.querySelector("span");
    this.limit = IN_VIEW;
    this.sought = [];
    this.more = element("button", "");
    this.fewer = element("button", "Show fewer");
    this.more.addEventListener("click", () => this.show(this.limit + AT_ONCE));
    this.fewer.addEventListener("click", () => this.show(IN_VIEW));
    paragraph.append(" ", this.more, " ", this.fewer);
    this.draw();
  }

  has(unit) {
    return (this.bits[unit >> 3] >> (unit & 7)) & 1;
  }

  // Puts those of the units that it has first. Returns whether there are any.
  find(units) {
    const hadAny = this.sought.length > 0;
    const hasAny = units.some((unit) => this.has(unit));
    this.sought = hasAny ? units : [];
    if (hasAny || hadAny) this.draw();
    return hasAny;
  }

  show(limit) {
    this.limit = limit;
    this.draw();
    (this.more.hidden ? this.fewer : this.more).focus();
  }

  draw() {
    const found = new Set();
    for (const unit of this.sought) {
      if (found.size === this.limit) break;
      if (this.has(unit)) found.add(unit);
    }
    const units = [...found];
    for (const unit of membersOf(this.bits)) {
      if (units.length === this.limit) break;
      if (!found.has(unit)) units.push(unit);
    }
    this.names.replaceChildren();
    for (const unit of units) {
      const name = element("bdi", names[unit]);
      name.classList.toggle("found", found.has(unit));
      this.names.append(this.names.firstChild ? " · " : "", name);
    }
    const left = this.size - units.length;
    this.more.textContent = left > AT_ONCE
      ? `Show ${counted(AT_ONCE)} more of ${counted(this.size)}`
      : `Show all ${counted(this.size)}`;
    this.more.hidden = !left;
    this.fewer.hidden = this.limit === IN_VIEW;
    this.names.classList.toggle("long", this.limit > IN_VIEW);
  }
}

function cardOf(article) {
  const parts = [...article.querySelectorAll("h3, svg g")];
  const values = [...article.querySelectorAll(".figures data")].map((data) => [
    data.parentNode.previousSibling.textContent,
    Number(data.value.replace("inf", "Infinity")),
  ]);
  return {
    article,
    text: plain(parts.map((part) => part.textContent).join(" ")),
    values: new Map(values),
    listings: [...article.querySelectorAll(".units")].map((paragraph) => new Listing(paragraph)),
  };
}

const sections = [...document.querySelectorAll("section")].map((section) => ({
  section,
  cards: [...section.querySelectorAll("article")].map(cardOf),
}));
const cards = sections.flatMap((each) => each.cards);

// A card stays if it has every word, or if the words that it lacks are all in one unit's name.
function applyFilter() {
  const words = plain(filter.value).split(/\s+/).filter(Boolean);
  const searches = new Map();
  for (const { article, text, listings } of cards) {
    const lacking = words.filter((word) => !text.includes(word));
    const key = lacking.join(" ");
    if (!searches.has(key)) searches.set(key, key ? unitsNamed(lacking) : []);
    const finds = listings.map((listing) => listing.find(searches.get(key)));
    article.hidden = lacking.length > 0 && !finds.includes(true);
  }
  for (const { section, cards } of sections) {
    section.hidden = words.length > 0 && cards.every((card) => card.article.hidden);
  }
  const count = cards.filter((card) => !card.article.hidden).length;
  // A pattern may have a second card, among the most interesting.
  shown.value = count ? `${count} of ${cards.length} cards` : "Nothing here has all these words.";
}

function applyOrder() {
  const value = (card) => card.values.get(order.value) ?? -Infinity;
  for (const { section, cards } of sections) {
    const sorted = [...cards].sort((one, other) => value(other) - value(one) || 0);
    section.querySelector(".cards").append(...sorted.map((card) => card.article));
  }
}

filter.addEventListener("input", applyFilter);
order.addEventListener("change", applyOrder);
document.querySelector(".controls").hidden = !cards.length;
applyFilter();
