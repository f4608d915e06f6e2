"use strict";
const list = document.querySelector(".cards");
const filter = document.getElementById("filter");
const order = document.getElementById("order");
const shown = document.getElementById("shown");

// Neither letter case nor accents keep a word from being found.
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

const cards = [...list.children].map((element) => {
  const parts = [...element.querySelectorAll("h2, svg g, .units bdi")];
  return { element, text: plain(parts.map((part) => part.textContent).join(" ")) };
});

function applyFilter() {
  const words = plain(filter.value).split(/\s+/);
  let count = 0;
  for (const { element, text } of cards) {
    element.hidden = !words.every((word) => text.includes(word));
    count += !element.hidden;
  }
  shown.value = count ? `${count} of ${cards.length} shown` : "No pattern here has all these words.";
}

function applyOrder() {
  const value = (card) => Number(card.element.dataset[order.value] ?? 0);
  const sorted = [...cards].sort((one, other) => value(other) - value(one));
  list.append(...sorted.map((card) => card.element));
}

filter.addEventListener("input", applyFilter);
order.addEventListener("change", applyOrder);
document.querySelector(".controls").hidden = !cards.length;
applyFilter();
