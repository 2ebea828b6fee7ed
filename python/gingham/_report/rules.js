const MAX_DRAWN = 500;
const { names, usual, columns } = JSON.parse(find("#data").textContent);
const foldedNames = names.map((name) => name.toLowerCase());
const rules = columns.count.map((count, at) => {
  const [antecedent, consequent, tries] = [columns.antecedent[at], columns.consequent[at], columns.tries[at]];
  return {
    rank: at + 1,
    items: [...antecedent, consequent],
    first: antecedent.map((item) => names[item]).join(" + "),
    then: names[consequent],
    confidence: count / tries,
    usual: usual[consequent],
    lift: count / tries / usual[consequent],
    count,
    extra: count - tries * usual[consequent],
    q: columns.q[at],
    chance: Number(columns.q[at].replace("<", "")),
  };
});

const digits = (value, most) => value.toLocaleString("en", { maximumFractionDigits: most });
const percent = (share) => `${(100 * share).toLocaleString("en", { maximumSignificantDigits: share < 1 ? 2 : 3 })}%`;

function toRow(rule) {
  const cells = [rule.rank, rule.first, rule.then, percent(rule.confidence), percent(rule.usual)];
  cells.push(`${digits(rule.lift, 1)}×`, digits(rule.count, 0), digits(rule.extra, 0), rule.q);
  return element("tr", {}, ...cells.map((cell, at) => element("td", { className: at === 1 || at === 2 ? "text" : "" }, cell)));
}

function draw() {
  const typed = find("#search").value.trim();
  const fits = matchNames([foldedNames], typed.toLowerCase()).fits[0];
  const shown = rules.filter(({ items }) => !typed || items.some((item) => fits[item]));
  find("#rules tbody").replaceChildren(...shown.slice(0, MAX_DRAWN).map(toRow));
  const found = typed ? `“${typed}” is in ${digits(shown.length, 0)} of ${counted(rules.length, "rule")}.` : "Click a heading to sort.";
  find("#status").textContent = shown.length > MAX_DRAWN ? `${found} The first ${MAX_DRAWN} are shown.` : found;
  const [top] = shown;
  find("#summary").textContent = top
    ? `${percent(top.confidence)} of the baskets with ${top.first} also have ${top.then}, against ${percent(top.usual)} of all baskets.`
    : "";
}

for (const header of find("#rules thead tr").cells) {
  const { by } = header.dataset;
  const isText = header.classList.contains("text");
  header.onclick = () => {
    // For most measures the largest are the ones to see.
    const direction = turnSort(header, isText || by === "rank" || by === "chance" ? 1 : -1);
    rules.sort((a, b) => direction * (isText ? a[by].localeCompare(b[by]) : a[by] - b[by]) || a.rank - b.rank);
    draw();
  };
}
for (const value of names.toSorted()) find("#products").append(element("option", { value }));
find("#search").oninput = draw;
draw();
