// Model text only ever enters the page as text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// A page opened from disk may not fetch a file, but it may run one as a script.
function overflowPack(number) {
  return new Promise((resolve, reject) => {
    const src = `${document.body.dataset.overflow}/${number}.js`;
    const script = element("script", {
      src,
      onload: () => resolve(script.dataset.pack),
      onerror: () => reject(new Error(`These responses are in ${src}, which is not beside this page.`)),
    });
    document.head.append(script);
  });
}

async function unpack(number) {
  const text = document.getElementById(`pack-${number}`)?.textContent ?? await overflowPack(number);
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const packs = new Map();

async function responsesTo(grid, index) {
  const number = grid.packs[index];
  if (!packs.has(number)) packs.set(number, unpack(number));
  return (await packs.get(number))[grid.puzzles[index]];
}

function tree(nodes) {
  return element("ul", {}, ...nodes.map(([line, value, kept, onPath, children]) => {
    const rating = value === null ? "" : element("small", {}, ` ${+value.toFixed(3)}`);
    const label = element(children.length ? "summary" : "span", { className: "node" }, line, rating);
    const content = children.length ? element("details", { open: onPath }, label, tree(children)) : label;
    return element("li", { className: onPath ? "path" : kept ? "kept" : "" }, content);
  }));
}

function folded(title, content, open = false) {
  return element("details", { className: "more", open }, element("summary", {}, title), content);
}

function response({ text, solved, summary, marked, reasoning, tree: nodes }) {
  const lines = text.split("\n");
  const parts = marked === null ? [text || "(empty)"] : [
    lines.slice(0, marked).map((line) => `${line}\n`).join(""),
    element("mark", {}, lines[marked]),
    lines.slice(marked + 1).join("\n"),
  ];
  const path = solved ? "the winning path" : "the path that it answered with";
  return element("div", { className: `response ${solved ? "solved" : "failed"}` },
    element("p", { className: "verdict" }, element("b", {}, solved ? "✓ Right" : "✗ Wrong"), " ", summary),
    reasoning ? folded("Its reasoning", element("pre", {}, reasoning)) : "",
    element("pre", { className: "text", tabIndex: 0 }, ...parts),
    nodes ? folded(`Search tree, with ${path} in colour, kept steps in bold, and each step's rating`,
      element("div", { className: "tree" }, tree(nodes)), true) : "");
}

function card(row, index, shown, link) {
  const [solved, of] = [row.solved[index], row.of[index]];
  const example = shown.length > 1 ? "A right and a wrong one are shown." : "The first is shown.";
  const count = of > 1 ? `${solved} of ${of} samples are right. ${example}` : of ? "" : "No response.";
  const article = element("article", { className: "panel" },
    element("h5", {}, element("a", { href: link }, `#${row.number} ${row.model}`), " ", element("span", {}, row.method)),
    count && element("p", { className: "note small" }, count),
    ...shown.map(response));
  article.dataset.row = row.number;
  return article;
}

// Each box scrolls on its own: to its mark, or else to its end, where the answer is.
function revealMarks(container) {
  const boxes = [...container.querySelectorAll("pre.text, .tree")];
  const tops = boxes.map((box) => {
    const mark = [...box.querySelectorAll("mark, .path > .node, .path > * > .node")].at(-1);
    return mark ? mark.offsetTop - box.clientHeight / 2 : box.scrollHeight;
  });
  boxes.forEach((box, index) => { box.scrollTop = tops[index]; });
}
