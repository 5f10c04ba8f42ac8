// Shows a selection in every linked chart. Their first `clouds` traces hold the same rows.
const MARK = "selected";

export default function ({ data }) {
  const charts = () =>
    data.keys.map((key) => document.querySelector(`.st-key-${key} .js-plotly-plot`)).filter((chart) => chart?.on);

  function highlight(picked) {
    for (const chart of charts()) {
      const old = chart.data.findIndex((trace) => trace.name === MARK);
      if (old >= 0) window.Plotly.deleteTraces(chart, old);
      if (!picked.length) continue;
      const { type, marker } = chart._fullData[0];
      const along = (axis) => picked.map(([cloud, row]) => chart._fullData[cloud][axis][row]);
      window.Plotly.addTraces(chart, {
        type, name: MARK, mode: "markers", showlegend: false, hoverinfo: "skip",
        x: along("x"), y: along("y"), ...(type === "scatter3d" && { z: along("z") }),
        marker: { size: 1.6 * marker.size, color: getComputedStyle(chart).color },
      });
    }
  }

  // Three dimensions have no lasso, so a click there picks the point's nearest neighbours.
  function neighbours(chart, { curveNumber, x, y, z }) {
    const cloud = chart._fullData[curveNumber];
    return Array.from(cloud.x, (_, row) => [Math.hypot(cloud.x[row] - x, cloud.y[row] - y, cloud.z[row] - z), row])
      .sort((a, b) => a[0] - b[0])
      .slice(0, 30)
      .map(([, row]) => [curveNumber, row]);
  }

  function attach() {
    for (const chart of charts().filter((chart) => !chart.dataset.linked)) {
      chart.dataset.linked = "true";
      const inClouds = (event) => event.points.filter((point) => point.curveNumber < data.clouds);
      // Redrawing from inside one of plotly's events would fire that event again.
      const later = (picked) => setTimeout(highlight, 0, picked);
      let last = "";
      const show = (picked) => String(picked) !== last && ((last = String(picked)), later(picked));
      chart.on("plotly_selected", (event) => event?.points && show(inClouds(event).map((point) => [point.curveNumber, point.pointNumber])));
      chart.on("plotly_deselect", () => show([]));
      chart.on("plotly_click", (event) => {
        const [point] = inClouds(event);
        if (point && "z" in point) show(neighbours(chart, point));
      });
    }
  }

  // Streamlit replaces a chart whenever its data change, and offers no event for that.
  const timer = setInterval(attach, 250);
  return () => clearInterval(timer);
}
