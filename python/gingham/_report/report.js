const { names, nouns, explanations, measures, hasTraits, biclusters } = JSON.parse(find("#data").textContent);
const foldedNames = names.map((side) => side.map((name) => name.toLowerCase()));
const body = find("#biclusters tbody");
const rows = [...body.rows];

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
  const rows = terms.map(({ name, overlap, fold, q }) => row("td", [name, overlap, fold, q]));
  return element("table", {}, row("th", [`Enriched ${title}s`, `of its ${title === "term" ? "genes" : nouns[0] + "s"}`, "fold", "q"]), ...rows);
}

function note(title) {
  return element("p", { className: "note" }, Object.hasOwn(explanations, title) ? `${title}: ${explanations[title]}` : "");
}

// A mark from one value to another, on a scale from low to high.
function mark(className, from, to, [low, high]) {
  const made = element("i", { className });
  const share = (value) => (100 * (value - low)) / (high - low || 1);
  Object.assign(made.style, { left: `${share(from)}%`, width: `${share(to) - share(from)}%` });
  return made;
}

function chart(lines) {
  const line = ([name, marks, value]) => [
    element("span", { title: name }, name),
    element("span", { className: "track" }, ...marks),
    element("span", { className: "value" }, value),
  ];
  return element("div", { className: "chart" }, ...lines.flatMap(line));
}

function leadingChart(features) {
  const weights = features.map(({ weight }) => weight);
  const scale = [Math.min(0, ...weights), Math.max(0, ...weights)];
  const bar = (weight) => mark(weight < 0 ? "down" : "up", Math.min(0, weight), Math.max(0, weight), scale);
  const lines = features.map(({ name, weight }) => [name, [bar(weight)], weight.toPrecision(2)]);
  return [element("h3", {}, `Leading ${nouns[1]}s`), chart(lines), note("weight")];
}

function traitChart({ name, effect, q, boxes, more }) {
  const ends = boxes.flatMap(({ span }) => span);
  const scale = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const lines = boxes.map(({ name, n, mean, span: [least, lower, median, upper, most] }) => [
    `${name} (${n.toLocaleString("en")})`,
    [mark("whisker", least, most, scale), mark("box", lower, upper, scale), mark("median", median, median, scale)],
    mean.toFixed(1).replace("-0.0", "0.0"),
  ]);
  if (more) lines.splice(-2, 0, [`… ${more} more`, [], ""]);
  const strength = element("small", {}, ` effect ${effect}, q ${q}`);
  return [element("h3", {}, `Activity by ${name}`, strength), chart(lines)];
}

function traitCharts(traits) {
  if (!hasTraits) return [];
  if (!traits.length) return [element("h3", {}, "Activity"), element("p", {}, "It goes with none of the traits.")];
  const key = "A box spans the middle half of a group, its whiskers 90%, and the number is its mean.";
  return [...traits.flatMap(traitChart), element("p", { className: "note" }, key), note("activity")];
}

function measureList(at) {
  return measures.flatMap(([title, values]) => {
    const key = [values[at], title].find((word) => Object.hasOwn(explanations, word));
    const meaning = element("span", { className: "note" }, key ? explanations[key] : "");
    return [element("dt", {}, title), element("dd", {}, `${values[at]} `, meaning)];
  });
}

function show(row) {
  const { url, shares, captions, summary, members, signs, leading, traits, enriched } = biclusters[row.dataset.at];
  find("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  find("#detail h2").textContent = `Co-cluster ${row.dataset.at}`;
  find("#summary").textContent = summary;
  find("#leading").replaceChildren(...leadingChart(leading));
  find("#traits").replaceChildren(...traitCharts(traits));
  find("#measures").replaceChildren(...measureList(row.dataset.at));
  find("#picture img").src = url;
  Object.assign(find("#frame").style, { height: `${100 * shares[0]}%`, width: `${100 * shares[1]}%` });
  [find("#down").textContent, find("#across").textContent] = captions;

  const [samples, features] = members.map((side, axis) => side.map((at) => names[axis][at]));
  const lists = [memberList(counted(samples.length, nouns[0]), samples)];
  for (const [sign, word] of [[1, " up"], [-1, " down"], [0, ""]]) {
    const own = features.filter((_, at) => signs[at] === sign);
    if (own.length) lists.push(memberList(counted(own.length, nouns[1]) + word, own));
  }
  find("#members").replaceChildren(...lists);
  find("#enriched").replaceChildren(...Object.entries(enriched).map((pair) => termTable(...pair)));
}

function sortBy(header) {
  const direction = turnSort(header, 1);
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
  const { isWhole, fits } = matchNames(foldedNames, text);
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
