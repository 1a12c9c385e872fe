// Added to a report's page by reports.rs. It uses the table of calls as a reader would, and writes down what it saw.
const table = [...document.querySelectorAll("h2")].find((h2) => h2.textContent.startsWith("Calls")).nextElementSibling;
const labels = () => [...table.querySelectorAll("tbody tr")].map((row) => row.cells[0].textContent);
const seen = { rows: labels().length };
table.querySelector(".more").click();
seen.rowsAfterMore = labels().length;
const median = [...table.querySelectorAll("th button")].find((button) => button.textContent === "Median");
median.click();
median.click();
seen.shortest = labels()[0];
Object.assign(table.querySelector("input"), { value: "PART-117 dispatch" }).dispatchEvent(new Event("input"));
seen.found = labels();

// Text of the picture that leaves it, or runs into other text. Line boxes may touch, so their height is trimmed.
const picture = document.querySelector("svg");
const frame = picture.getBoundingClientRect();
const texts = [...picture.querySelectorAll("text")].map((text) => [text.textContent.trim(), text.getBoundingClientRect()]);
const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 4 < b.bottom && b.top + 4 < a.bottom;
seen.collisions = texts.flatMap(([text, box], index) => [
  ...(box.left < frame.left || box.right > frame.right || box.bottom > frame.bottom ? [`${text} is clipped`] : []),
  ...texts.slice(0, index).filter(([, other]) => meet(box, other)).map(([other]) => `${text} meets ${other}`),
]);
Object.assign(seen, { title: document.title, images: document.images.length });
document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
