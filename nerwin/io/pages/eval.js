const STEP = 100;
const form = document.getElementById("filters");
const list = document.getElementById("errors");
const more = document.getElementById("more");
const selects = [...form.querySelectorAll("select")];
const search = form.elements.words;
const rows = [...list.children];
const searchable = new Map();
let limit = STEP;

// Contexts have a space between tokens, so spaces do not count: "U.S.-led" finds "U.S. - led".
const folded = (text) => text.normalize().toLowerCase().replace(/\s/g, "");
const errorCount = (items) => items.reduce((sum, row) => sum + Number(row.dataset.count), 0).toLocaleString("en");

// Whether a row, or its folded repeats, has the text. Type names are left out, so a phrase may run across an entity.
function has(element, wanted) {
  if (!searchable.has(element)) {
    const copy = element.cloneNode(true);
    for (const label of copy.querySelectorAll("small")) label.remove();
    searchable.set(element, [...copy.querySelectorAll("p, cite")].map((part) => folded(part.textContent)).join(" "));
  }
  return searchable.get(element).includes(wanted);
}

function show(count) {
  limit = count;
  const wanted = folded(search.value);
  const matching = rows.filter(
    (row) =>
      selects.every(({ name, value }) => !value || row.dataset[name].split("\n").includes(value)) &&
      (!wanted || has(row, wanted)),
  );
  list.replaceChildren(...matching.slice(0, limit));
  for (const repeats of list.querySelectorAll("details")) {
    const shownLine = repeats.previousElementSibling.textContent;
    repeats.open = wanted !== "" && has(repeats, wanted) && !folded(shownLine).includes(wanted);
  }
  list.hidden = false;
  more.hidden = matching.length <= limit;
  form.querySelector("output").value = `${errorCount(matching)} of ${errorCount(rows)}`;
}

for (const select of selects) select.addEventListener("change", () => show(STEP));
search.addEventListener("input", () => show(STEP));
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => show(limit + 5 * STEP));
for (const cell of document.querySelectorAll("td button")) {
  cell.title = "Show these errors";
  cell.addEventListener("click", () => {
    for (const select of selects) select.value = cell.dataset[select.name];
    search.value = "";
    show(STEP);
    form.scrollIntoView();
  });
}
show(STEP);
