// A cell is text, or [text, value to sort by]. Text only ever reaches the page through textContent.
for (const section of document.querySelectorAll("section.table")) {
  const rows = JSON.parse(section.querySelector("script").textContent);
  const headers = [...section.querySelectorAll("th")];
  const [search, body, status, more] = ["input", "tbody", "output", ".more"].map((q) => section.querySelector(q));
  const shown = (cell) => (Array.isArray(cell) ? cell[0] : cell);
  const collator = new Intl.Collator(undefined, { numeric: true });
  let limit = 50;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => {
      const text = row.map(shown).join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    };
    const found = words.length ? rows.filter(matches) : rows;
    body.replaceChildren();
    for (const row of found.slice(0, limit)) {
      const line = body.insertRow();
      row.forEach((cell, column) => {
        Object.assign(line.insertCell(), { textContent: shown(cell), className: headers[column].className });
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
    limit *= 4;
    draw();
  });
  draw();
}
