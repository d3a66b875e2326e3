// The page is written as a stream, so only the browser can count its entities.
const types = new Map();
for (const mark of document.querySelectorAll("main mark")) {
  const name = mark.lastChild.textContent;
  if (!types.has(name)) types.set(name, { sample: mark, count: 0 });
  types.get(name).count++;
}
const legend = document.getElementById("legend");
for (const name of [...types.keys()].sort()) {
  const { sample, count } = types.get(name);
  const entry = sample.cloneNode(true);
  entry.removeAttribute("title");
  entry.replaceChildren(count.toLocaleString("en"), entry.lastChild);
  legend.append(entry, " ");
}
if (!types.size) legend.append("None found.");
