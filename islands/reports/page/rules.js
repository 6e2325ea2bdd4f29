if (byId("rules-data")) {
  const part = (name) => byId(`rules-${name}`);
  const lists = JSON.parse(part("data").textContent);
  const table = part("table");
  const chosen = () => lists[part("controller").selectedIndex];

  // A search is written as a rule is. Each of its phrases is found as whole words, so HD is not THD.
  function matching(list, ending) {
    const phrases = part("search").value.trim().replace(/\s+/g, " ").replace(/^if /i, "").split(/,? and,?(?: |$)|,? (?=then\b)/i);
    const literal = (phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const patterns = phrases.filter(Boolean).map((phrase) => new RegExp(`(?:^|[\\s(])${literal(phrase)}${ending}`, "i"));
    return list.rows.filter((row) => patterns.every((pattern) => pattern.test(row.slice(0, list.labels).join("\n"))));
  }

  function search() {
    const list = chosen();
    const whole = matching(list, "(?:$|[\\s,)])");
    // A last word that no rule has is one that is still being typed.
    const word = part("search").value.trim().toLowerCase().split(/\s/).pop();
    const isWord = list.rows.some((row) => row[0].toLowerCase().split(/[\s,]+/).includes(word));
    const rows = whole.length || isWord ? whole : matching(list, "");
    const pruned = list.headings.indexOf("pruned");
    fillBody(table, rows, list.labels, (row) => (row[pruned] ? "pruned" : ""));
    sortRows(table);
    part("count").textContent = `${rows.length} of ${list.rows.length}`;
  }

  function choose() {
    const list = chosen();
    table.tHead.rows[0].replaceChildren();
    list.headings.forEach((text, at) => {
      const heading = table.tHead.rows[0].appendChild(document.createElement("th"));
      heading.className = at < list.labels ? "" : "n";
      heading.appendChild(document.createElement("button")).textContent = text;
    });
    part("caption").textContent = list.caption;
    search();
  }

  part("controller").onchange = choose;
  part("search").oninput = search;
  choose();
}
