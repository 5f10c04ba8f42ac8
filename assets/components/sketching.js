// Code shared by the figures that can be dragged. The server prepends this to each of their scripts.
const SIZE = 300;
const PAD = 14;

const range = (count) => [...Array(count).keys()];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => sum(values) / values.length;
const dot = (a, b) => sum(a.map((part, at) => part * b[at]));
const extent = (values) => [Math.min(...values), Math.max(...values)];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const signed = (value, digits) => (value.toFixed(digits) * 1 + 0).toFixed(digits).replace("-", "−");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A monomial lists its factors, where 0 stands for 1 and k for the k-th input.
const monomial = (factors, point) => factors.reduce((product, k) => product * (k ? point[k - 1] : 1), 1);
const evaluate = (terms, point) => terms[0][1].map((_, column) => sum(terms.map(([factors, weights]) => weights[column] * monomial(factors, point))));

// Clears a canvas, and draws on it through `project`, scaled so that the points `shown` just fit.
function panel(canvas, project, shown) {
  const [[left, right], [low, high]] = [0, 1].map((side) => extent(shown.map((point) => project(point)[side])));
  const pixel = (point) => {
    const [x, y] = project(point);
    return [PAD + ((SIZE - 2 * PAD) * (x - left)) / (right - left || 1), SIZE - PAD - ((SIZE - 2 * PAD) * (y - low)) / (high - low || 1)];
  };
  canvas.width = canvas.height = 2 * SIZE;
  const pen = canvas.getContext("2d");
  pen.scale(2, 2);
  const path = (parts, end = "") => new Path2D(parts.map((part) => `M${part.map(pixel).join("L")}${end}`).join(""));
  return {
    pen,
    pixel,
    fill(shapes, colour, alpha) {
      Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
      shapes.forEach((shape) => pen.fill(path([shape], "Z"))); // one by one, since they can fold over each other
    },
    stroke(parts, colour, lineWidth, dash = [], alpha = 1) {
      Object.assign(pen, { strokeStyle: colour, lineWidth, globalAlpha: alpha }).setLineDash(dash);
      pen.stroke(path(parts));
    },
  };
}

// Where a pointer is in a panel, from 0 to 1 along each axis.
function pointedAt(canvas, event) {
  const box = canvas.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height].map((share) => (share * SIZE - PAD) / (SIZE - 2 * PAD));
}

// `start` takes the first event of a drag, and returns what is to handle it and each later one.
// The server's reply to an earlier drag can change the text above, so the figure is kept from moving.
function draggable(element, start, end = () => {}) {
  element.onpointerdown = (down) => {
    const [figure, move] = [element.closest(".sketch"), start(down)];
    const top = () => figure.getBoundingClientRect().top + document.querySelector(PARTS.scroller).scrollTop;
    let [first, shift, frame] = [top(), 0, null];
    const hold = () => (figure.style.translate = `0 ${(shift += first - top())}px`);
    const keepHolding = () => (hold(), (frame = requestAnimationFrame(keepHolding)));
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => (hold(), move(event));
    element.onlostpointercapture = () => {
      cancelAnimationFrame(frame);
      [element.onpointermove, figure.style.translate] = [null, ""];
      end();
    };
    keepHolding();
    move(down);
  };
}

// Like `draggable`, but a finger must tap the element first, so that a swipe over it scrolls the page.
// The tap gives it the focus, and it can be dragged for as long as it keeps that.
function draggableAfterTap(element, start, end) {
  draggable(element, start, end);
  const drag = element.onpointerdown;
  const arm = (armed) => (element.style.touchAction = armed ? "none" : "manipulation");
  element.tabIndex = 0;
  element.onpointerdown = (down) => {
    if (down.pointerType === "mouse" || element === document.activeElement) drag(down);
  };
  element.onclick = (click) => {
    element.focus({ preventScroll: true });
    if (click.pointerType !== "mouse") element.style.outline = "3px solid currentColor";
  };
  element.onfocus = () => arm(true);
  element.onblur = () => (arm(false), (element.style.outline = ""));
  arm(false);
}

// Once another view has replaced the figure, scrolls back up to that view if it begins off the screen.
function scrollToNextView(figure) {
  const watcher = new MutationObserver(() => {
    if (figure.isConnected) return;
    watcher.disconnect();
    const result = document.querySelector(PARTS.result);
    if (result?.getBoundingClientRect().top < 0) result.scrollIntoView();
  });
  watcher.observe(document.body, { childList: true, subtree: true });
}

// A figure keeps its own state, and sends it to the server when dragging pauses, which updates the URL.
// `build(root, data, tell)` returns {read, write, draw}. A state of null is not sent.
function sketch(name, layout, build) {
  return ({ data, parentElement, setTriggerValue }) => {
    const root = parentElement.querySelector(`.${name}`) ?? parentElement.appendChild(make("div", { className: `sketch ${name}`, innerHTML: layout }));
    root.send = setTriggerValue;
    root.update ??= started(root, data, build);
    root.update(data);
  };
}

function started(root, first, build) {
  const [data, unanswered] = [{ ...first }, []];
  let [heard, timer, busy] = [null, null, false];
  function tell(after = 0, more = {}) {
    clearTimeout(timer);
    busy = true;
    if (after === Infinity) return;
    timer = setTimeout(() => {
      const state = figure.read();
      busy = false;
      if (!state || (JSON.stringify(state) === (unanswered.at(-1) ?? heard) && !Object.keys(more).length)) return;
      unanswered.push(JSON.stringify(state));
      root.send("edit", { ...state, ...more });
    }, after);
  }
  const figure = build(root, data, tell);
  return (fresh) => {
    Object.assign(data, fresh);
    // A reply to an earlier drag must not undo a later one. Any other change, such as Back, is applied.
    const state = JSON.stringify(data.state);
    const answered = unanswered.splice(0, unanswered.indexOf(state) + 1).length;
    if (!answered && state !== heard && !busy) {
      unanswered.length = 0;
      figure.write(data.state);
    }
    heard = state;
    figure.draw();
  };
}
