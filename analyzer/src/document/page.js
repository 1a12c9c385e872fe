// A cell is text, or [text, value to sort by]. After a row's cells may come the key of the view that it opens.
// Text only ever reaches the page through textContent.
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const shown = (cell) => (Array.isArray(cell) ? cell[0] : cell);
const collator = new Intl.Collator(undefined, { numeric: true });

function showTable(section, rows) {
  const headers = [...section.querySelectorAll("th")];
  const [search, body, status, more] = ["input", "tbody", "output", ".more"].map((q) => section.querySelector(q));
  // The button that opens a row is its name, which is the last text before its numbers.
  const named = Math.max(headers.findIndex((header) => header.className === "number") - 1, 0);
  let limit = 50;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => {
      row.text ??= row.slice(0, headers.length).map(shown).join(" ").toLowerCase();
      return words.every((word) => row.text.includes(word));
    };
    const found = words.length ? rows.filter(matches) : rows;
    body.replaceChildren();
    for (const row of found.slice(0, limit)) {
      const [line, view] = [body.appendChild(make("tr")), row[headers.length]];
      if (view) line.dataset.view = view;
      headers.forEach(({ className }, column) => {
        const textContent = shown(row[column]);
        const content = view && column === named ? make("button", { className: "opens", textContent }) : textContent;
        line.appendChild(make("td", { className })).append(content);
      });
    }
    const partial = found.length > limit || words.length;
    status.textContent = partial ? `${Math.min(limit, found.length)} of ${found.length} rows` : "";
    more.hidden = found.length <= limit;
  }

  headers.forEach((header, column) => {
    const numeric = header.className === "number";
    const value = (row) => (Array.isArray(row[column]) ? row[column][1] : -Number.MAX_VALUE);
    const ascending = numeric ? (a, b) => value(a) - value(b) : (a, b) => collator.compare(a[column], b[column]);
    header.addEventListener("click", () => {
      const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.ariaSort = descending ? "descending" : "ascending";
      rows.sort(descending ? (a, b) => ascending(b, a) : ascending);
      draw();
    });
  });
  search.addEventListener("input", draw);
  more.addEventListener("click", () => {
    limit += Math.min(limit * 3, 1000);
    draw();
  });
  draw();
}

function load(section) {
  const rows = JSON.parse(section.querySelector("script").textContent);
  const view = section.querySelectorAll("th").length;
  if (rows[0]?.[view]?.startsWith("f")) rows.sort((a, b) => a[view].slice(1) - b[view].slice(1));
  showTable(section, rows);
}

// Many runs make thousands of tables. Those past the first runs' wait until they are near.
const sections = [...document.querySelectorAll("section.table")];
const near = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    near.unobserve(target);
    load(target);
  }
}, { rootMargin: "100%" });
sections.slice(0, 40).forEach(load);
for (const section of sections.slice(40)) {
  section.classList.add("far");
  near.observe(section);
}
