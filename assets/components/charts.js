// Players, linked selections and touch, for every plotly chart. A chart's `layout.meta` says what it has.
const MARK = "selected";
const NEIGHBOURS = 30;

const charts = () => [...document.querySelectorAll(".js-plotly-plot")].filter((chart) => chart.on && chart.layout?.meta);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Shows a frame in a chart, and in any that follow it.
function show(chart, index) {
  for (const each of charts().filter((each) => each === chart || each.layout.meta.follows)) {
    const data = each.layout.meta.frames[index];
    each.layout.meta.at = index; // in the layout, which Streamlit keeps when it draws a chart anew
    plotly().animate(each, { data, traces: [...data.keys()] }, { mode: "immediate", frame: { duration: 0, redraw: true }, transition: { duration: 0 } }).catch(() => {});
  }
}

function addPlayer(chart) {
  const { labels, pace, at } = chart.layout.meta;
  const button = element("button", { textContent: "Play" });
  const slider = element("input", { type: "range", max: labels.length - 1, ariaLabel: chart.layout.title.text });
  const label = element("output");
  let timer = null;

  function pause() {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  }
  function mark(index) {
    slider.value = index;
    label.textContent = slider.ariaValueText = labels[index];
  }
  function go(index) {
    if (!chart.isConnected) return pause();
    mark(index);
    show(chart, index);
    if (index === labels.length - 1) pause();
  }
  button.onclick = () => {
    if (timer) return pause();
    [timer, button.textContent] = [setInterval(() => go(slider.valueAsNumber + 1), pace), "Pause"];
    go((slider.valueAsNumber + 1) % labels.length);
  };
  slider.oninput = () => (pause(), go(slider.valueAsNumber));
  mark(at);
  chart.appendChild(element("div", { className: "player" })).append(button, slider, label);
}

// Marks the same rows in every linked chart. Their first `clouds` traces hold those rows.
function highlight(source, picked) {
  for (const chart of charts().filter((chart) => chart.layout.meta.clouds)) {
    const old = chart.data.findIndex((trace) => trace.name === MARK);
    if (old >= 0) plotly().deleteTraces(chart, old);
    if (chart !== source && chart.layout.selections?.length) {
      chart.data.forEach((trace) => delete trace.selectedpoints);
      plotly().relayout(chart, { selections: [] });
    }
    if (!picked.length) continue;
    const { type, marker } = drawnTraces(chart)[0];
    const along = (axis) => picked.map(([cloud, row]) => drawnTraces(chart)[cloud][axis][row]);
    plotly().addTraces(chart, {
      type, name: MARK, mode: "markers", showlegend: false, hoverinfo: "skip",
      x: along("x"), y: along("y"), ...(type === "scatter3d" && { z: along("z") }),
      marker: { size: 1.6 * marker.size, color: getComputedStyle(chart).color },
    });
  }
}

// Three dimensions have no lasso, so a click there picks the point's nearest neighbours.
function neighbours(chart, { curveNumber, x, y, z }) {
  const cloud = drawnTraces(chart)[curveNumber];
  return Array.from(cloud.x, (_, row) => [Math.hypot(cloud.x[row] - x, cloud.y[row] - y, cloud.z[row] - z), row])
    .sort((a, b) => a[0] - b[0])
    .slice(0, NEIGHBOURS)
    .map(([, row]) => [curveNumber, row]);
}

// Redrawing a chart fires its events again, so only the one that was last touched is listened to.
let [touched, shown] = [null, ""];

function link(chart) {
  chart.dataset.linked = "true";
  const inClouds = (event) => event.points.filter((point) => point.curveNumber < chart.layout.meta.clouds);
  function pick(picked) {
    if (chart !== touched || String(picked) === shown) return;
    shown = String(picked);
    setTimeout(highlight, 0, chart, picked);
  }
  chart.addEventListener("pointerdown", () => ([touched, shown] = [chart, null]), true);
  chart.on("plotly_selected", (event) => event?.points && pick(inClouds(event).map((point) => [point.curveNumber, point.pointNumber])));
  chart.on("plotly_deselect", () => pick([]));
  chart.on("plotly_click", (event) => {
    const [point] = inClouds(event);
    if (point && "z" in point) pick(neighbours(chart, point));
  });
}

// A swipe scrolls the page. A tap hands a chart that can be looped or turned to the finger.
function guard(event) {
  const chart = event.target.closest?.(".js-plotly-plot");
  if (chart && !("held" in chart.dataset)) event.stopPropagation();
}
function hold(event) {
  if (event.pointerType !== "touch") return;
  for (const chart of charts()) {
    const draggable = chart.layout.meta.clouds || chart.layout.scene;
    chart.toggleAttribute("data-held", Boolean(draggable) && chart.contains(event.target));
  }
}

// Vega would follow a mark's link in this tab, and so end the session with its pinned runs and upload.
function openBeside(event) {
  const address = event.target.closest?.(PARTS.altair) && markOf(event.target)?.href;
  if (!address) return;
  event.stopPropagation();
  window.open(address, "_blank", "noopener");
}

function attach() {
  for (const chart of charts()) {
    if (chart.layout.meta.labels && !chart.querySelector(".player")) addPlayer(chart);
    if (chart.layout.meta.clouds && !chart.dataset.linked) link(chart);
  }
}

export default function () {
  const listeners = [["touchstart", guard], ["touchmove", guard], ["touchend", guard], ["click", hold], ["click", openBeside]];
  listeners.forEach(([name, listener]) => document.addEventListener(name, listener, { capture: true, passive: true }));
  // Streamlit replaces a chart whenever its data change, and offers no event for that.
  const timer = setInterval(attach, 100);
  return () => {
    clearInterval(timer);
    listeners.forEach(([name, listener]) => document.removeEventListener(name, listener, true));
  };
}
