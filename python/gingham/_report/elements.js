"use strict";
// Names reach the page only as text nodes and values, never as markup.
const find = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// Marks the heading as sorted, in its first direction or else the other way, and returns 1 or -1.
function turnSort(header, first) {
  const direction = { ascending: -1, descending: 1 }[header.getAttribute("aria-sort")] ?? first;
  find("th[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  return direction;
}

// A whole name finds that name alone, so that "s1" does not find "s10".
function matchNames(sides, text) {
  const isWhole = sides.some((side) => side.includes(text));
  return { isWhole, fits: sides.map((side) => side.map((name) => (isWhole ? name === text : name.includes(text)))) };
}
