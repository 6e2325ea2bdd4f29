const byId = (id) => document.getElementById(id);

// The first `labels` cells of a row are text, and the rest figures.
function fillBody(table, rows, labels, classOf) {
  table.tBodies[0].replaceChildren();
  for (const cells of rows) {
    const row = table.tBodies[0].insertRow();
    row.className = classOf(cells);
    cells.forEach((text, at) => Object.assign(row.insertCell(), { textContent: text, className: at < labels ? "" : "n" }));
  }
}

// By the heading that has `aria-sort`, if any does. Numbers come before text in either direction.
function sortRows(table) {
  const heading = table.querySelector("[aria-sort]");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? 1 : -1;
  const words = new Intl.Collator("en", { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replaceAll(",", "")) };
  });
  keyed.sort((a, b) => isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number || words.compare(a.text, b.text)));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches("th button")) return;
  const [heading, table] = [target.parentElement, target.closest("table")];
  const order = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  sortRows(table);
});
