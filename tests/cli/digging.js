// Added to a report's page by digging.rs, before the steps of a test. They open things as a reader would.
const tableAfter = (heading, run = 0) => {
  let at = [...document.querySelectorAll("h2")].filter((h2) => h2.textContent.startsWith(heading))[run];
  while (!at.matches("section, ul")) at = at.nextElementSibling;
  return at;
};
const opened = () => document.querySelector("dialog[open]");
const buttonIn = (parent, text) => [...parent.querySelectorAll("button")].find((button) => button.textContent.includes(text));

// The keyboard works any button that takes the focus. It gives the view's title, and then its rows.
function press(parent, text) {
  if (!parent.matches("dialog")) opened()?.close();
  const button = buttonIn(parent, text);
  button.focus();
  document.activeElement.click();
  return view();
}

function view() {
  const rows = [...opened().querySelectorAll("tbody tr")].map((row) => [...row.cells].map((cell) => cell.textContent).join("|"));
  return [opened().querySelector("h2").textContent, ...rows];
}

// At `part` of the way across the chart of frames of a run.
function clickFrames(run, part) {
  opened()?.close();
  const svg = document.querySelector("svg");
  const legend = [...svg.querySelectorAll("text")].filter((text) => text.textContent.trim() === "median of the laps")[run];
  const { left, width } = svg.getBoundingClientRect();
  const at = { clientX: left + width * (0.08 + 0.896 * part), clientY: legend.getBoundingClientRect().bottom + 80 };
  svg.dispatchEvent(new MouseEvent("click", { bubbles: true, ...at }));
  return view()[0];
}

function tell(seen) {
  const textContent = JSON.stringify(seen).replace(/[<>&]/g, (c) => `\\u00${c.charCodeAt(0).toString(16)}`);
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent }));
}
