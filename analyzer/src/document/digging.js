// The views that frames and rows open, in a dialog. Each run has one script of pieces, from report/digging.rs.
// Its first piece is about the run. Each other is [key, new texts, head, lines], where a view's later pieces have no head.
// Texts are numbered in the order that they come, and lines are flat.
//
//   key     head                                              line
//   f<n>    frame's time, its lines' time, lines              key, path, name, size, call, time
//   s<n>    path, name, note, executions                      frame, call, size, time
//   g<n>    path, name, note, executions                      site
const scripts = [...document.querySelectorAll("script.views")];

function runOf(script) {
  if (!script.run) {
    const [about, ...pieces] = JSON.parse(script.textContent);
    script.run = { ...about, texts: [], views: new Map() };
    for (const [key, texts, head, lines] of pieces) {
      script.run.texts.push(...texts);
      if (head.length) script.run.views.set(key, { head, lines });
      else script.run.views.get(key).lines.push(...lines);
    }
  }
  return script.run;
}

const split = (flat, width) => Array.from({ length: flat.length / width }, (_, at) => flat.slice(at * width, (at + 1) * width));
const count = (value) => value.toLocaleString("en");
const plain = (value) => (value === null ? "" : [String(value), value]);
const titled = (...parts) => parts.filter(Boolean).join(": ");

// As text::time has it.
function time(nanos) {
  const size = Math.abs(nanos);
  if (size < 999.5) return [`${nanos} ns`, nanos];
  const [value, unit] = size < 999.5e3 ? [nanos / 1e3, "µs"] : size < 999.5e6 ? [nanos / 1e6, "ms"] : [nanos / 1e9, "s"];
  return [`${value.toFixed((Math.abs(value) < 99.95) + (Math.abs(value) < 9.995))} ${unit}`, nanos];
}

const SMALL = "To stay under 20 MB, this page left out";
const elsewhere = (frames) => `Report again with --frames ${frames}, and see that page or its timeline.json.`;

function frameView({ texts }, { head: [whole, calls, all], lines }, frame) {
  const share = (nanos) => [`${((100 * nanos) / (Math.max(whole, calls) || 1)).toFixed(1)}%`, nanos];
  const row = (path, name, nanos, size = "", call = null, ...view) => [path, name, time(nanos), nanos < 0 ? "" : share(nanos), size, plain(call), ...view];
  const rows = split(lines, 6).map(([key, path, name, size, call, nanos]) =>
    row(texts[path], texts[name], nanos, texts[size], call, key.startsWith("g") ? `${key} ${frame}` : key));
  const notes = ["Each time is the median over the laps. Calls that are grouped show the number of their first."];
  if (rows.length < all) {
    notes.push(`${SMALL} its cheapest rows. ${elsewhere(`${frame}-${frame}`)}`);
    rows.push(row("", `${count(all - rows.length)} cheaper rows`, rows.reduce((left, kept) => left - kept[2][1], calls)));
  }
  if (calls > whole) notes.push(`Alone, the calls take ${time(calls)[0]}, and the shares are of that.`);
  const rest = calls > whole ? "remainder: less what overlaps in the frame" : "remainder: loads and stores, and all that was not timed";
  rows.push(row("", rest, whole - calls));
  rows.sort((a, b) => Math.abs(b[2][1]) - Math.abs(a[2][1]));
  return { title: `Frame ${frame} takes ${time(whole)[0]}`, notes, rows, columns: ["Label", "What", "#Time", "#Share", "Size", "#Call"] };
}

// With `frame`, only those in it.
function executionsView({ texts, views }, { head: [path, name, note, all], lines }, key, frame) {
  const isGroup = key.startsWith("g");
  const sites = isGroup ? lines.map((site) => views.get(`s${site}`)).filter(Boolean) : [views.get(key)];
  let found = sites.flatMap(({ head, lines }) => split(lines, 4).map((line) => [...line, texts[head[1]]]));
  const notes = ["Each time is the median over the laps.", texts[note]];
  if (found.length < all) {
    notes.push(`${SMALL} ${count(all - found.length)} of its ${count(all)} executions. ${elsewhere(frame ? `${frame}-${frame}` : "A-B")}`);
  }
  found = found.filter(([at]) => !frame || at === Number(frame)).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const rows = found.map(([at, call, size, nanos, what]) => [plain(at), plain(call), texts[size], time(nanos), ...(isGroup ? [what] : []), `f${at}`]);
  const title = `Executions${frame ? ` in frame ${frame}` : ""} of ${titled(texts[path], texts[name])}`;
  return { title, notes, rows, columns: ["#Frame", "#Call", "Size", "#Time", ...(isGroup ? ["What"] : [])] };
}

const dialog = document.body.appendChild(make("dialog"));
// The run and the keys of the views that led here.
let [current, trail] = [null, []];

function viewOf(run, [key, frame]) {
  const [view, number] = [run.views.get(key), key.startsWith("f") && key.slice(1)];
  if (view) return number ? frameView(run, view, number) : executionsView(run, view, key, frame);
  const note = run.views.size < run.count ? `${SMALL} this one. ${elsewhere(number ? `${number}-${number}` : "A-B")}` : "Nothing was timed here.";
  return { title: number ? `Frame ${number}` : "Executions", notes: [note] };
}

function show() {
  const { title, notes, columns, rows } = viewOf(current, trail.at(-1).split(" "));
  const close = make("button", { textContent: "Close", onclick: () => dialog.close() });
  const back = make("button", { textContent: "Back", hidden: trail.length < 2, onclick: () => trail.pop() && show() });
  const heading = make("h2", { id: "view-title", textContent: title });
  const header = make("header");
  header.append(heading, back, close);
  dialog.replaceChildren(header, make("p", { textContent: [current.note, ...notes].filter(Boolean).join(" ") }));
  dialog.setAttribute("aria-labelledby", heading.id);
  if (rows) {
    const section = dialog.appendChild(make("section", { className: "table" }));
    section.innerHTML = `<input type="search" placeholder="Search" aria-label="Search this table">
      <div><table><thead><tr></tr></thead><tbody></tbody></table></div><p><output></output> <button class="more">Show more</button></p>`;
    for (const column of columns) {
      const cell = section.querySelector("tr").appendChild(make("th", { className: column[0] === "#" ? "number" : "" }));
      cell.append(make("button", { textContent: column.replace("#", "") }));
    }
    showTable(section, rows);
  }
  if (!dialog.open) dialog.showModal();
  (back.hidden ? close : back).focus();
}

function open(run, key) {
  [current, trail] = [run, [key]];
  show();
}

// A chart's `data-frames` has its run, its left, right, top and bottom, and the frames at its left and right edges.
function clickChart(svg, event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  svg.dataset.frames.split(",").forEach((chart) => {
    const [index, left, right, top, bottom, first, last] = chart.split(" ").map(Number);
    if (x < left || x > right || y < top || y > bottom) return;
    const run = runOf(scripts[index]);
    const [frame, reach] = [first + ((x - left) * (last - first)) / (right - left), (3 * (last - first)) / (right - left)];
    // Where frames share a pixel, the reader means the peak.
    const around = [...run.views].filter(([key]) => key.startsWith("f") && Math.abs(key.slice(1) - frame) <= reach);
    const peak = reach > 1 && around.sort(([, a], [, b]) => b.head[0] - a.head[0])[0];
    open(run, peak ? peak[0] : `f${Math.round(frame)}`);
  });
}

document.addEventListener("click", (event) => {
  const [opener, chart] = ["[data-view]", "svg[data-frames]"].map((query) => event.target.closest(query));
  // Someone who drags over a row wants its text.
  if (opener && (event.target.closest("button") || getSelection().isCollapsed)) {
    if (dialog.contains(opener)) trail.push(opener.dataset.view) && show();
    else open(runOf(scripts.findLast((script) => script.compareDocumentPosition(opener) & Node.DOCUMENT_POSITION_FOLLOWING)), opener.dataset.view);
  } else if (chart) clickChart(chart, event);
});
