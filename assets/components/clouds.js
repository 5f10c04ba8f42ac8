// Paints point clouds on a canvas behind a plotly chart. As SVG, their points took most of a redraw's time.
// plotly still holds every point, for its axes, legend and lasso. It draws one, and the others are copies of that.
const UNSELECTED_OPACITY = 0.2; // as in plotly
const LEAST_DENSITY = 2; // canvas pixels for each CSS pixel, so that points stay sharp when the page is zoomed

const isPlainCloud = ({ type, mode, marker, xaxis, yaxis }) =>
  type === "scatter" && mode === "markers" && !xaxis && !yaxis && typeof marker?.color === "string" &&
  typeof marker.size === "number" && typeof marker.symbol === "string" && !marker.line && !marker.symbol.includes("open");

// Only the first traces qualify, because the canvas lies behind all others.
function leaveCloudsToCanvas(traces) {
  for (const trace of traces) {
    if (!isPlainCloud(trace)) return;
    trace.marker.maxdisplayed = 1;
  }
}

function paintClouds(chart) {
  chart.querySelector(".clouds")?.remove();
  const clouds = thinnedClouds(chart).filter(({ missing }) => missing.length);
  if (!clouds.length) return;
  const { width, height } = chart.layout;
  const density = Math.max(LEAST_DENSITY, devicePixelRatio);
  const canvas = Object.assign(document.createElement("canvas"), { className: "clouds", ariaHidden: true, width: density * width, height: density * height });
  canvas.style = `position: absolute; width: ${width}px; height: ${height}px`;
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.rect(...plotArea(chart));
  pen.clip();
  for (const { trace, outline, missing } of clouds) {
    const [symbol, selected] = [new Path2D(outline), trace.selectedpoints && new Set(trace.selectedpoints)];
    pen.fillStyle = trace.marker.color;
    for (const { row, x, y } of missing) {
      pen.globalAlpha = trace.opacity * trace.marker.opacity * (!selected || selected.has(row) ? 1 : UNSELECTED_OPACITY);
      pen.setTransform(density, 0, 0, density, density * x, density * y);
      pen.fill(symbol);
    }
  }
  chart.prepend(canvas);
}

function keepCloudsPainted(chart) {
  for (const name of ["afterplot", "selecting", "selected", "deselect"]) chart.on(`plotly_${name}`, () => paintClouds(chart));
  paintClouds(chart);
}
