const STEP = 100;
const form = document.getElementById("filters");
const list = document.getElementById("errors");
const more = document.getElementById("more");
const selects = [...form.querySelectorAll("select")];
const rows = [...list.children];
let limit = STEP;

function show(count) {
  limit = count;
  const matching = rows.filter((row) =>
    selects.every(({ name, value }) => !value || row.dataset[name].split("\n").includes(value)),
  );
  list.replaceChildren(...matching.slice(0, limit));
  list.hidden = false;
  more.hidden = matching.length <= limit;
  form.querySelector("output").value =
    `${matching.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
}

form.addEventListener("change", () => show(STEP));
more.addEventListener("click", () => show(limit + 5 * STEP));
for (const cell of document.querySelectorAll("td button")) {
  cell.title = "Show these errors";
  cell.addEventListener("click", () => {
    for (const select of selects) select.value = cell.dataset[select.name];
    show(STEP);
    form.scrollIntoView();
  });
}
show(STEP);
