// It only shows recorded frames: the rules of the world are not repeated here.
(() => {
  const part = (name) => document.getElementById(`episode-${name}`);
  const { width, height, frames, judgments, actions } = JSON.parse(part("data").textContent);
  const [OBSTACLE, TILE, HOLE] = [1, 2, 3];
  const TRAIL = 12;
  const shades = ["#0072b2", "#009e73", "#cc79a7", "#6a3d9a", "#d55e00"];
  const board = part("board");
  const side = Math.ceil(1000 / Math.max(width, height));
  const pen = board.getContext("2d");
  const last = frames.length - 1;
  let step = 0;
  let timer = null;

  function drawGround() {
    const cells = new Uint8Array(width * height);
    for (const frame of frames.slice(0, step + 1)) for (const [cell, kind] of frame.cells) cells[cell] = kind;
    pen.clearRect(0, 0, width, height);
    cells.forEach((kind, cell) => {
      const [x, y] = [cell % width, Math.floor(cell / width)];
      pen.fillStyle = kind === OBSTACLE ? "#94a3b8" : "#f1f5f9";
      pen.fillRect(x + 0.025, y + 0.025, 0.95, 0.95);
      pen.beginPath();
      if (kind === TILE) pen.rect(x + 0.18, y + 0.18, 0.64, 0.64);
      if (kind === HOLE) pen.arc(x + 0.5, y + 0.5, 0.33, 0, 2 * Math.PI);
      pen.fillStyle = kind === TILE ? "#e69f00" : "#1f2937";
      pen.fill();
    });
  }

  function drawAgent(place, agent) {
    if (!place) return;
    pen.save();
    pen.translate(0.5, 0.5);
    pen.fillStyle = pen.strokeStyle = shades[agent % shades.length];
    pen.lineWidth = 0.14;
    pen.globalAlpha = 0.35;
    pen.beginPath();
    for (const frame of frames.slice(Math.max(0, step - TRAIL), step + 1)) pen.lineTo(...frame.agents[agent].slice(0, 2));
    pen.stroke();
    pen.globalAlpha = 1;
    pen.translate(place[0], place[1]);
    pen.rotate((place[2] * Math.PI) / 2);
    pen.fill(new Path2D("M0 -.45 L.4 .4 L0 .18 L-.4 .4 Z"));
    pen.restore();
  }

  function fillTable({ agents, turns }) {
    const table = part("table");
    table.replaceChildren();
    const head = table.createTHead().insertRow();
    for (const name of ["agent", "did", ...judgments.map(([name]) => name)]) {
      head.appendChild(document.createElement("th")).textContent = name;
    }
    const body = table.createTBody();
    agents.forEach((_, agent) => {
      const [action, ...seen] = turns[agent] ?? [];
      const row = body.insertRow();
      const results = judgments.map(([, labels], at) => labels[seen[at]]);
      for (const text of [agent, actions[action], ...results]) row.insertCell().textContent = text ?? "-";
      row.cells[0].style.cssText = `font-weight: 700; color: ${shades[agent % shades.length]}`;
    });
  }

  function go(to) {
    step = Math.max(0, Math.min(last, to));
    drawGround();
    frames[step].agents.forEach(drawAgent);
    fillTable(frames[step]);
    part("seek").value = part("step").textContent = step;
    part("score").textContent = frames[step].score;
    if (step === last) play(false);
  }

  function play(on) {
    clearInterval(timer);
    timer = on ? setInterval(() => go(step + 1), 1000 / part("speed").value) : null;
    part("play").textContent = on ? "Pause" : "Play";
  }

  function stopAt(to) {
    play(false);
    go(to);
  }

  [board.width, board.height] = [width * side, height * side];
  pen.scale(side, side);
  part("seek").max = part("steps").textContent = last;
  part("play").onclick = () => {
    if (step === last) go(0);
    play(timer === null);
  };
  part("speed").onchange = () => play(timer !== null);
  part("back").onclick = () => stopAt(step - 1);
  part("next").onclick = () => stopAt(step + 1);
  part("seek").oninput = () => stopAt(Number(part("seek").value));
  go(0);
})();
