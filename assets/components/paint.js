// Paint a support, and drag a do-line across it. A stroke is sent to the server when it ends.
// Narrow enough for three panels to share a row on a projector of 1024 pixels.
const COLUMNS = "grid-template-columns: repeat(auto-fit, minmax(210px, 1fr))";
const TILT = Math.PI / 12; // easy to see, and its box still fits beside the shape
const LAYOUT = `
  <div class="tools">
    <span class="shapes" role="group" aria-label="Start from a shape"></span>
    <span class="modes" role="group" aria-label="Tool"><button>Paint</button><button>Erase</button></span>
    <button class="clear">Clear</button>
  </div>
  <div class="panels" style="${COLUMNS}">
    <figure data-name="latent_space"><figcaption>1. Latents: z₂ against z₁</figcaption><canvas tabindex="0" role="application"
      aria-label="The shape of the latents. Arrow keys move, space paints or erases a cell, and shift with an arrow draws a stroke."></canvas></figure>
    <figure data-name="observation_space"><figcaption>2. Observations</figcaption><canvas role="img" aria-label="The shape and the line, as they appear in the observations"></canvas></figure>
    <figure data-name="learned_code"><figcaption>3. Learned code</figcaption><canvas role="img" aria-label="The shape and the line, as they appear in the learned code"></canvas></figure>
  </div>
  <div class="panels readings" style="${COLUMNS}">
    <div class="line">
      <span class="cuts" role="group" aria-label="The latent that the orange line holds constant"><button value="z1">Hold z₁</button><button value="z2">Hold z₂</button></span>
      <output></output><input type="range" step="0.05" aria-label="Where the line is"><span class="cut"></span>
    </div>
    <p>Widest empty part of the true box (red line in picture 1)<b class="gap"></b></p>
    <p aria-live="polite">Does the shape reveal the latents?<b class="answer"></b><span class="areas"></span></p>
  </div>`;

const cross = (a, b) => a[0] * b[1] - a[1] * b[0];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
const width = (values) => Math.max(...values) - Math.min(...values);
const cornersOf = ([x, y]) => [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];

function unspelled(text) {
  const bytes = Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
  return bytes.flatMap((byte) => range(8).map((bit) => (byte >> (7 - bit)) & 1));
}

function spelled(bits) {
  const bytes = range(bits.length / 8).map((at) => parseInt(bits.slice(8 * at, 8 * at + 8).join(""), 2));
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_");
}

// The product of the two supports, and its cell that is farthest from a painted one.
function productOf(cells) {
  const [xs, ys] = [0, 1].map((side) => [...new Set(cells.map((cell) => cell[side]))].sort((a, b) => a - b));
  const product = xs.flatMap((x) => ys.map((y) => [x, y]));
  const [across, up] = [width(xs) + 1, width(ys) + 1];
  let widest = { gap: 0 };
  for (const from of product) {
    let nearest = { gap: Infinity };
    for (const to of cells) {
      const gap = Math.sqrt(((from[0] - to[0]) / across) ** 2 + ((from[1] - to[1]) / up) ** 2);
      if (gap < nearest.gap) nearest = { gap, from, to };
    }
    if (nearest.gap > widest.gap) widest = nearest;
  }
  return { product, ...widest };
}

function hullOf(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const half = (ordered) =>
    ordered.reduce((chain, point) => {
      while (chain.length > 1 && cross(minus(chain.at(-1), chain.at(-2)), minus(point, chain.at(-2))) <= 0) chain.pop();
      return [...chain, point];
    }, []).slice(0, -1);
  return [...half(sorted), ...half(sorted.reverse())];
}

// The smallest box whose sides are not the latents', and its area over that of the latents' own.
function rivalOf(cells, recovered) {
  const hull = hullOf(cells.flatMap(cornersOf));
  const centre = [0, 1].map((side) => mean(cells.map((cell) => cell[side])));
  const covariance = [0, 1].map((i) => [0, 1].map((j) => mean(cells.map((cell) => (cell[i] - centre[i]) * (cell[j] - centre[j]))) + (i === j) / 12));
  const sides = hull.map((corner, at) => {
    const [x, y] = minus(hull.at(at - 1), corner);
    const normal = [-y, x];
    const shared = covariance.map((row) => dot(row, normal));
    const agrees = shared.map((part, side) => Math.abs(part) >= recovered * Math.sqrt(dot(shared, normal) * covariance[side][side]));
    return { normal, agrees, ends: extent(hull.map((point) => dot(point, normal))) };
  });
  const own = width(hull.map(([x]) => x)) * width(hull.map(([, y]) => y));
  let best = { ratio: Infinity };
  for (const a of sides) {
    for (const b of sides) {
      const turn = cross(a.normal, b.normal);
      const ratio = (width(a.ends) * width(b.ends)) / Math.abs(turn) / own;
      if (ratio >= best.ratio || (a.agrees[0] && b.agrees[1]) || (a.agrees[1] && b.agrees[0])) continue;
      const meet = (i, j) => [(a.ends[i] * b.normal[1] - b.ends[j] * a.normal[1]) / turn, (b.ends[j] * a.normal[0] - a.ends[i] * b.normal[0]) / turn];
      best = { ratio, box: [meet(0, 0), meet(1, 0), meet(1, 1), meet(0, 1)] };
    }
  }
  return best;
}

// The box around the shape whose sides are turned by this angle, and its area.
function boxAt(cells, angle) {
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const corners = cells.flatMap(cornersOf);
  const [us, vs] = [[cos, sin], [-sin, cos]].map((side) => extent(corners.map((point) => dot(point, side))));
  const box = [[0, 0], [1, 0], [1, 1], [0, 1]].map(([i, j]) => [us[i] * cos - vs[j] * sin, us[i] * sin + vs[j] * cos]);
  return { box, area: width(us) * width(vs) };
}

// The latents' own box, and a tilted one to set against it. A shape with four straight sides has no
// rival that lies along its edges, so it gets a box at a fixed tilt.
function boxesOf(cells, rival) {
  const [own, turned] = [boxAt(cells, 0), boxAt(cells, TILT)];
  return { own: own.box, tilted: rival.box ?? turned.box, tiltedRatio: rival.box ? rival.ratio : turned.area / own.area };
}

export default sketch("paint", LAYOUT, (root, data, tell) => {
  const find = (selector) => root.querySelector(selector);
  const [sheet, observed, coded] = root.querySelectorAll("canvas");
  const slider = find("input");
  let bits, cut, at, shape;
  let [ink, cursor] = [1, null];

  const inUnits = (place) => (2 * data.reach * place) / data.side - data.reach;
  const inCells = (value) => ((value + data.reach) * data.side) / (2 * data.reach);
  const held = () => Number(cut === "z2");

  function measure() {
    const cells = bits.flatMap((bit, index) => (bit ? [[Math.floor(index / data.side), index % data.side]] : []));
    shape = cells.length ? { cells, ...productOf(cells), ...rivalOf(cells, data.recovered) } : { cells, product: [] };
    if (cells.length) Object.assign(shape, boxesOf(cells, shape));
  }

  // z₁ causes z₂. So under do(z₁), z₂ keeps to that column; under do(z₂), z₁ goes wherever it went before.
  function stretches() {
    const place = inCells(at);
    if (held()) return [...new Set(shape.cells.map(([x]) => x))].map((x) => [[x, place], [x + 1, place]]);
    return shape.cells.filter(([x]) => x === Math.floor(place)).map(([, y]) => [[place, y], [place, y + 1]]);
  }

  function drawBoxes(view) {
    if (!shape.cells.length) return;
    view.stroke([[...shape.own, shape.own[0]]], getComputedStyle(root).color, 2);
    view.stroke([[...shape.tilted, shape.tilted[0]]], data.colours.learned, 2.5, [7, 4]);
  }

  function drawSheet(line) {
    const { side, colours } = data;
    const view = panel(sheet, (point) => point, [[0, 0], [side, side]]);
    view.stroke(range(side + 1).flatMap((k) => [[[k, 0], [k, side]], [[0, k], [side, k]]]), colours.truth, 0.5, [], 0.3);
    view.fill(shape.product.map(cornersOf), colours.truth, 0.25);
    view.fill(shape.cells.map(cornersOf), colours.observed, 0.85);
    drawBoxes(view);
    if (shape.gap) view.stroke([[shape.from, shape.to].map(([x, y]) => [x + 0.5, y + 0.5])], colours.wrong, 3);
    const ends = [0, side].map((end) => (held() ? [end, inCells(at)] : [inCells(at), end]));
    view.stroke([ends], colours.intervened, 1.5, [3, 3]);
    view.stroke(line, colours.intervened, 5);
    view.pen.fillStyle = colours.intervened;
    for (const [x, y] of ends.map(view.pixel)) view.pen.fill(new Path2D(`M${x - 12} ${y}l12 -12l12 12l-12 12z`));
    if (cursor) view.stroke([[...cornersOf(cursor), cursor]], getComputedStyle(root).color, 2);
  }

  function drawImage(canvas, terms, line, boxed = false) {
    const project = (point) => evaluate(terms, point.map(inUnits));
    const grid = range(49).map((k) => [k % 7, Math.floor(k / 7)].map((part) => part / 6));
    // Zooms out by the same amount on both axes, so that the whole box fits and the shape is not squashed.
    const [low, high] = extent([0, data.side, ...((boxed && shape.tilted) || []).flat()]);
    const view = panel(canvas, project, grid.map((point) => point.map((part) => low + part * (high - low))));
    view.fill(shape.cells.map(cornersOf), data.colours.observed, 0.75);
    view.stroke(line, data.colours.intervened, 5);
    if (boxed) drawBoxes(view);
  }

  function areas() {
    if (!shape.cells.length) return "";
    const percent = Math.round(100 * Math.abs(shape.tiltedRatio - 1) + 1e-7); // a half rounds up, as in the verdict
    const size = percent ? `${percent}% ${shape.tiltedRatio < 1 ? "smaller" : "larger"} than` : "as large as";
    return `The dashed box is ${size} the solid box of the latents.`;
  }

  function answer() {
    if (!shape.cells.length) return "Paint something";
    if (!shape.gap) return "Yes";
    return shape.ratio < 1 - data.close ? "No" : shape.ratio <= 1 + data.close ? "Too close to call" : "Yes, by luck";
  }

  function draw() {
    const line = stretches();
    drawSheet(line);
    drawImage(observed, data.observing, line);
    drawImage(coded, data.coding, line, true);
    find(".gap").textContent = shape.gap?.toFixed(2) ?? "–";
    find(".answer").textContent = answer();
    find(".areas").textContent = areas();
    find(".answer").dataset.ratio = shape.ratio;
    find("output").textContent = ` at\u00a0${signed(at, 2)}`;
    find(".cut").textContent = held() ? "Orange: an experiment that holds z₂ still. z₁ keeps its whole range." : line.length ? "Orange: the values of z₂ in an experiment that holds z₁ still." : "This column is empty, so the drawing does not say what z₂ does.";
    slider.value = at;
    root.toggleAttribute("data-empty", !shape.cells.length);
    root.querySelectorAll(".cuts button").forEach((button) => (button.ariaPressed = button.value === cut));
    root.querySelectorAll(".modes button").forEach((button, index) => (button.ariaPressed = index !== ink));
  }

  function replace(next) {
    bits = next;
    measure();
    draw();
  }

  function mark(cells, value) {
    const inside = cells.filter((cell) => cell.every((part) => part >= 0 && part < data.side));
    inside.forEach(([x, y]) => (bits[x * data.side + y] = value));
    replace(bits);
  }

  function moveLine(value) {
    at = Math.round(20 * clamp(value, -data.reach, data.reach)) / 20 + 0;
    draw();
  }

  const pointed = (event) => pointedAt(sheet, event).map((share) => share * data.side);

  // The line is dragged by its ends, so that a stroke may start anywhere along it.
  const onHandle = (point) => Math.abs(point[held()] - inCells(at)) < 1.6 && Math.abs(point[1 - held()] - data.side / 2) > data.side / 2 - 1.4;
  const hover = (event) => (sheet.style.cursor = onHandle(pointed(event)) ? "grab" : "crosshair");

  function startStroke(down) {
    let last = pointed(down);
    cursor = null;
    tell(Infinity);
    if (onHandle(last)) return (event) => moveLine(inUnits(pointed(event)[held()]));
    return (event) => {
      const [from, to] = [last, (last = pointed(event))];
      const steps = Math.ceil(2 * Math.hypot(...minus(to, from))) || 1;
      const centres = range(steps + 1).map((step) => from.map((part, side) => Math.round(part + ((to[side] - part) * step) / steps) - 1));
      mark(centres.flatMap(cornersOf), ink);
    };
  }

  sheet.addEventListener("pointermove", hover);
  draggable(sheet, startStroke, tell);
  sheet.onkeydown = (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1], " ": [0, 0] }[event.key];
    if (!step) return;
    event.preventDefault();
    const before = cursor ?? [data.side / 2, data.side / 2];
    cursor = before.map((part, side) => clamp(part + step[side], 0, data.side - 1));
    if (event.key === " ") mark([cursor], 1 - bits[cursor[0] * data.side + cursor[1]]);
    else mark(event.shiftKey ? [before, cursor] : [], ink);
    tell(300);
  };
  sheet.onblur = () => ((cursor = null), draw());
  slider.oninput = () => (moveLine(slider.valueAsNumber), tell(300));
  root.querySelectorAll(".cuts button").forEach((button) => (button.onclick = () => ((cut = button.value), draw(), tell())));
  root.querySelectorAll(".modes button").forEach((button, index) => (button.onclick = () => ((ink = 1 - index), draw())));
  find(".clear").onclick = () => ((ink = 1), replace(bits.fill(0)), tell());

  for (const [name, text] of Object.entries(data.shapes)) {
    const label = name[0].toUpperCase() + name.slice(1);
    find(".shapes").append(make("button", { textContent: label, onclick: () => (replace(unspelled(text)), tell()) }));
  }
  Object.assign(slider, { min: -data.reach, max: data.reach });

  return {
    draw,
    read: () => (shape.cells.length ? { drawing: spelled(bits), cut, cut_at: at } : null),
    write: (state) => (([cut, at] = [state.cut, state.cut_at]), replace(unspelled(state.drawing))),
  };
});
