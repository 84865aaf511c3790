const PUZZLES_ACROSS = 50;

// A row with samples solves a puzzle if any of them does.
function tally(grid, index) {
  const answering = grid.rows.filter((row) => row.of[index]);
  return [answering.filter((row) => row.solved[index]).length, answering.length];
}

const FILTERS = new Map([
  ["disagree", ([solving, answering]) => solving > 0 && solving < answering],
  ["none", ([solving, answering]) => answering > 0 && solving === 0],
  ["all", ([solving, answering]) => answering > 0 && solving === answering],
]);

// The numbers may be typed in any order.
function hasNumbers(puzzle, wanted) {
  const numbers = puzzle.match(/\d+/g);
  return wanted.every((number) => numbers.includes(number) && numbers.splice(numbers.indexOf(number), 1));
}

function listed(grid, state) {
  const [filter, wanted] = [FILTERS.get(state.show), state.find?.match(/\d+/g)];
  return [...grid.puzzles.keys()].filter((index) =>
    (!filter || filter(tally(grid, index))) && (!wanted || hasNumbers(grid.puzzles[index], wanted)));
}

function square(grid, row, index, href) {
  const [solved, of] = [row.solved[index], row.of[index]];
  const kind = !of ? "unasked" : !solved ? "wrong" : solved === of ? "right" : "";
  const title = `${grid.puzzles[index]}, #${row.number}: ${of ? `${solved} of ${of} right` : "no response"}`;
  const link = element("a", { className: `square ${kind}`, href, title, ariaLabel: title, tabIndex: -1 });
  link.style.setProperty("--share", of && solved / of);
  return link;
}

function drawGrid(table, grid, indexes, chosen, linkTo) {
  const cell = (tag, index, content) => element(tag, { className: index === chosen ? "chosen" : "" }, content);
  const filler = () => Array.from({ length: PUZZLES_ACROSS - indexes.length }, () => element("td", {}));
  const headings = indexes.map((index) =>
    cell("th", index, element("a", { href: linkTo(index) }, grid.puzzles[index].replace("->", "→"))));
  const lines = grid.rows.map((row) => element("tr", {},
    element("th", { scope: "row", title: `${row.model}, ${row.method}` },
      `#${row.number} ${row.model} `, element("span", {}, row.method)),
    ...indexes.map((index) => cell("td", index, square(grid, row, index, linkTo(index, row)))),
    ...filler()));
  table.replaceChildren(
    element("thead", {}, element("tr", {}, element("td", { className: "corner" }), ...headings, ...filler())),
    element("tbody", {}, ...lines));
}

function puzzleHeading(grid, index, neighbours) {
  const [numbers, target = "24"] = grid.puzzles[index].split(" -> ");
  const [solving, answering] = tally(grid, index);
  const rank = grid.ranks[index] ? ` Rank ${grid.ranks[index]} of 1,362, from easiest to hardest for people.` : "";
  return element("div", { className: "hand" },
    element("h4", {}, ...numbers.split(" ").flatMap((number) => [element("b", {}, number), " "]),
      "→ ", element("b", { className: "target" }, target)),
    element("p", { className: "note" }, `Solved at least once by ${solving} of ${answering} rows.${rank}`),
    element("span", { className: "pager" }, ...neighbours));
}
