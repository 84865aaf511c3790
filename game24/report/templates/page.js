// All that a reader chooses is in the address, so it can be linked, and Back undoes it.
const readState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const boards = [...document.querySelectorAll(".board")];
const grids = new Map(); // each parsed on first use, so that the page opens at once

function sortRows(table, sort = "number") {
  const descending = sort.startsWith("-");
  const headings = [...table.tHead.rows[0].cells];
  const heading = headings.find((one) => one.dataset.key === sort.replace("-", "")) ?? headings[0];
  for (const other of headings) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const value = ({ cells: { [heading.cellIndex]: cell } }) =>
    "order" in cell.dataset ? Number(cell.dataset.order) : cell.textContent.trim();
  const number = (row) => row.cells[0].dataset.order;
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    // An empty cell is unknown, not small: it comes last either way.
    if (a === "" || b === "") return (a === "") - (b === "") || number(first) - number(second);
    const order = typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
    return (descending ? -order : order) || number(first) - number(second);
  }));
}

async function showPuzzle(place, grid, index, indexes, state, linkTo) {
  const asked = location.hash;
  const neighbours = [[-1, "‹ Previous"], [1, "Next ›"]].map(([step, text]) => {
    const other = indexes[indexes.indexOf(index) + step];
    return other === undefined ? "" : element("a", { href: linkTo(other) }, text);
  });
  const answeringFirst = [...grid.rows].sort((first, second) => !first.of[index] - !second.of[index]);
  const cards = await responsesTo(grid, index).then(
    (shown) => answeringFirst.map((row) => card(row, index, shown[row.entry] ?? [], linkTo(index, row))),
    (error) => [element("p", { className: "note" }, error.message)]);
  if (asked !== location.hash) return;
  place.replaceChildren(puzzleHeading(grid, index, neighbours), element("div", { className: "responses" }, ...cards));
  revealMarks(place);
  cards.find((one) => one.dataset.row === state.row)?.classList.add("chosen");
}

async function explore(explorer, state) {
  if (!grids.has(explorer)) grids.set(explorer, JSON.parse(explorer.querySelector("script").textContent));
  const grid = grids.get(explorer);
  const indexes = listed(grid, state);
  const linked = grid.puzzles.indexOf(state.puzzle);
  const pages = Math.ceil(indexes.length / PUZZLES_ACROSS);
  const wanted = parseInt(state.page) || Math.floor(indexes.indexOf(linked) / PUZZLES_ACROSS) + 1;
  const page = Math.max(1, Math.min(wanted, pages));
  const start = (page - 1) * PUZZLES_ACROSS;
  const visible = indexes.slice(start, start + PUZZLES_ACROSS);
  const telling = visible.find((index) => FILTERS.get("disagree")(tally(grid, index)));
  const chosen = linked >= 0 ? linked : telling ?? visible[0];
  const linkTo = (index, row) => address({ ...state, page: "", puzzle: grid.puzzles[index], row: row?.number });
  const control = (name) => explorer.querySelector(`[name=${name}]`);

  control("show").value = FILTERS.has(state.show) ? state.show : "";
  control("find").value = state.find ?? "";
  for (const name of ["show", "find"]) {
    control(name).onchange = ({ target }) => {
      location.hash = address({ ...state, [name]: target.value, page: "", puzzle: "", row: "" });
    };
  }
  for (const [name, other] of [["earlier", page - 1], ["later", page + 1]]) {
    control(name).disabled = other < 1 || other > pages;
    control(name).onclick = () => { location.hash = address({ ...state, page: other }); };
  }
  explorer.querySelector("output").value = indexes.length
    ? `${start + 1}–${start + visible.length} of ${indexes.length.toLocaleString("en")}`
    : "No such puzzle";
  drawGrid(explorer.querySelector(".grid"), grid, visible, chosen, linkTo);
  explorer.classList.toggle("linked", linked >= 0);
  const place = explorer.querySelector(".puzzle");
  if (chosen === undefined) place.replaceChildren();
  else await showPuzzle(place, grid, chosen, indexes, state, linkTo);
}

let shownBefore = {};

async function show() {
  const given = readState();
  const board = boards.find((one) => one.id === given.board) ?? boards[0];
  const state = { ...given, board: board.id };
  const moved = state.puzzle && ["board", "puzzle", "row"].some((key) => state[key] !== shownBefore[key]);
  shownBefore = state;
  for (const one of boards) one.classList.toggle("away", one !== board);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.dataset.board === board.id ? "page" : null;
  sortRows(board.querySelector(".ranking"), state.sort);
  const explorer = board.querySelector(".explorer");
  if (explorer) await explore(explorer, state);
  if (moved) (board.querySelector("article.chosen") ?? board.querySelector(".puzzle"))?.scrollIntoView();
}

for (const heading of document.querySelectorAll(".ranking th")) {
  heading.addEventListener("click", () => {
    const { key } = heading.dataset;
    const largestFirst = heading.matches(".success, .figure");
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : largestFirst;
    location.hash = address({ ...shownBefore, sort: descending ? `-${key}` : key });
  });
}
addEventListener("hashchange", show);
show();
