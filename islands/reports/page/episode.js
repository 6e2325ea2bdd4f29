// Plays a recording. The picture is what the agent finds, before the decision in the table beside it.
if (byId("episode-data")) {
  const part = (name) => byId(`episode-${name}`);
  const { headings, decided, candidates, objectives, frames, pictures } = JSON.parse(part("data").textContent);
  const turns = [...byId("table-turns").tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  const shapes = [...part("picture").querySelectorAll("[data-turns]")].map((shape) => [shape, ...shape.dataset.turns.split(" ").map(Number)]);
  const last = pictures - 1;
  let turn = 0;
  let timer = null;

  function fillTables() {
    const row = turns[turn];
    part("title").textContent = row ? `Turn ${turn} of ${turns.length}` : `The end, after ${turns.length} turns`;
    // The chosen candidate's features lie between the choice and the reward, and have their own table.
    const isShown = (name, at) => at && (!part("candidates") || at <= headings.indexOf("choice") || name === "reward");
    const pairs = row ? headings.map((name, at) => [name, row[at]]).filter(([name], at) => isShown(name, at)) : Object.entries(objectives);
    fillBody(part("now"), pairs, 1, ([name]) => (decided.includes(name) ? "decided" : ""));
    if (!part("candidates")) return;
    const offered = (candidates[turn] ?? []).map((features, at) => [at.toLocaleString("en"), ...features]);
    fillBody(part("candidates"), offered, 1, ([at]) => (at === row[headings.indexOf("choice")] ? "decided" : ""));
  }

  function go(to) {
    turn = part("seek").value = Math.max(0, Math.min(last, to));
    for (const [shape, from, until] of shapes) shape.classList.toggle("absent", turn < from || turn >= until);
    if (frames.length) part("picture").firstElementChild.src = `data:image/${frames[turn][0] === "/" ? "jpeg" : "png"};base64,${frames[turn]}`;
    fillTables();
    if (turn === last) play(false);
  }

  function play(on) {
    clearInterval(timer);
    timer = on ? setInterval(() => go(turn + 1), 1000 / part("speed").value) : null;
    part("play").textContent = on ? "Pause" : "Play";
  }

  function stopAt(to) {
    play(false);
    go(to);
  }

  part("seek").max = last;
  part("play").onclick = () => {
    if (turn === last) go(0);
    play(timer === null);
  };
  part("speed").onchange = () => play(timer !== null);
  part("back").onclick = () => stopAt(turn - 1);
  part("next").onclick = () => stopAt(turn + 1);
  part("seek").oninput = () => stopAt(Number(part("seek").value));
  go(0);
}
