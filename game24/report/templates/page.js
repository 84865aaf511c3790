// Model text only ever enters the page as text nodes.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const descending = header.getAttribute("aria-sort") === "ascending";
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    const order = "order" in a.dataset
      ? a.dataset.order - b.dataset.order
      : a.textContent.localeCompare(b.textContent);
    return descending ? -order : order;
  });
  body.append(...rows);
}

function summary({ solved, answer, reason, failed_step: step, steps }) {
  if (solved) return `Solved: ${answer}`;
  let cause = "not taken";
  if (step === steps.out_of_reach_step) cause = "the target is out of reach";
  else if (step === steps.illegal_step) cause = steps.illegal_reason;
  const place = step > steps.path.length && answer ? "the answer line" : `step ${step} (${cause})`;
  return `Not solved: ${reason}. Fails at ${place}.`.replaceAll("_", " ");
}

function tree(nodes) {
  return element("ul", "", ...nodes.map((node) => {
    const value = typeof node.value === "number" ? `  [${+node.value.toFixed(3)}]` : "";
    const label = element("span", "", node.line + value);
    return element("li", node.kept ? "kept" : "", label, tree(node.children ?? []));
  }));
}

function response(shown) {
  const lines = shown.lines.map((line, index) =>
    index === shown.marked ? element("mark", "", line + "\n") : line + "\n");
  const parts = [
    element("p", shown.verdict.solved ? "solved" : "failed", summary(shown.verdict)),
    element("pre", "", ...lines),
  ];
  if (shown.tree) {
    const heading = element("summary", "", "Search tree: kept nodes in bold, with their values");
    parts.push(element("details", "", heading, element("div", "tree", tree(shown.tree))));
  }
  return parts;
}

function card(row, puzzle) {
  const { solved, of, shown } = row.puzzles[puzzle];
  const count = of === 1 && shown.length ? "" : `${solved} of ${of} solved; ${shown.length} shown.`;
  return element("article", "", element("h3", "", row.name), element("p", "note", count),
    ...shown.flatMap(response));
}

for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const board of document.querySelectorAll(".board")) {
  let rows; // parsed on first use, so that the page opens at once
  board.querySelector("select")?.addEventListener("change", ({ target: { value } }) => {
    rows ??= JSON.parse(board.querySelector("script").textContent);
    const cards = value ? rows.map((row) => card(row, value)) : [];
    board.querySelector(".responses").replaceChildren(...cards);
  });
}
