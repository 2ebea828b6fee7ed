"use strict";
// Names reach the page only as text nodes and values, never as markup.
const find = (selector) => document.querySelector(selector);
const { names, biclusters } = JSON.parse(find("#data").textContent);
const foldedNames = names.map((side) => side.map((name) => name.toLowerCase()));
const body = find("#biclusters tbody");
const rows = [...body.rows];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function memberList(title, members) {
  const box = element("textarea", { readOnly: true, value: members.join("\n"), ariaLabel: title });
  const button = element("button", {}, "Copy");
  button.onclick = () => {
    box.select();
    // The newer clipboard API is missing on pages served over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
  return element("div", {}, element("h3", {}, title), box, button);
}

function termTable(title, terms) {
  if (!terms.length) return element("p", {}, `No ${title} is enriched.`);
  const row = (tag, cells) =>
    element("tr", {}, ...cells.map((cell, at) => element(tag, { className: at ? "" : "text" }, cell)));
  const rows = terms.map(({ name, overlap, fold, q }) => row("td", [name, overlap, fold, q.toExponential(0)]));
  return element("table", {}, row("th", [`Enriched ${title}s`, "has", "fold", "q"]), ...rows);
}

function show(row) {
  const { url, shares, captions, members, signs, enriched } = biclusters[row.dataset.at];
  find("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  find("#detail h2").textContent = `Co-cluster ${row.dataset.at}`;
  find("#picture img").src = url;
  Object.assign(find("#frame").style, { height: `${100 * shares[0]}%`, width: `${100 * shares[1]}%` });
  [find("#down").textContent, find("#across").textContent] = captions;

  const [samples, features] = members.map((side, axis) => side.map((at) => names[axis][at]));
  const lists = [memberList(counted(samples.length, "sample"), samples)];
  for (const [sign, word] of [[1, " up"], [-1, " down"], [0, ""]]) {
    const own = features.filter((_, at) => signs[at] === sign);
    if (own.length) lists.push(memberList(counted(own.length, "feature") + word, own));
  }
  find("#members").replaceChildren(...lists);
  find("#enriched").replaceChildren(...Object.entries(enriched).map((pair) => termTable(...pair)));
}

function sortBy(header) {
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  find("th[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const compare = header.classList.contains("text") ? (a, b) => a.localeCompare(b) : (a, b) => a - b;
  const key = (row) => row.cells[header.cellIndex].dataset.key;
  // Empty cells go last either way.
  const filled = rows.filter((row) => key(row) !== undefined);
  filled.sort((a, b) => direction * compare(key(a), key(b)));
  body.append(...filled, ...rows.filter((row) => key(row) === undefined));
}

function search() {
  const typed = find("#search").value.trim();
  const text = typed.toLowerCase();
  // A whole name finds that name alone, so that "s1" does not find "s10".
  const isWhole = foldedNames.some((side) => side.includes(text));
  const fits = foldedNames.map((side) => side.map((name) => (isWhole ? name === text : name.includes(text))));
  for (const row of rows) {
    const { members, enriched } = biclusters[row.dataset.at];
    const hasName = members.some((side, axis) => side.some((at) => fits[axis][at]));
    const hasTerm = !isWhole && Object.values(enriched).flat().some(({ name }) => name.toLowerCase().includes(text));
    row.hidden = text !== "" && !hasName && !hasTerm;
  }
  const shown = [...body.rows].filter((row) => !row.hidden);
  find("#status").textContent = text
    ? `“${typed}” is in ${shown.length} of ${counted(rows.length, "co-cluster")}.`
    : "Click a heading to sort, or a row to see it.";
  find("#detail").hidden = !shown.length;
  if (shown.length && !shown.includes(find("[aria-current]"))) show(shown[0]);
}

for (const header of find("#biclusters thead tr").cells) header.onclick = () => sortBy(header);
for (const row of rows) {
  row.onclick = row.onfocus = () => show(row);
  for (const cell of row.querySelectorAll(".text")) cell.title = cell.textContent;
}
find("#search").oninput = search;
search();
