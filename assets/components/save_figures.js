// A pair of buttons for each chart on the page. The browser makes the files, so the server does no work.
const PNG_SCALE = 3;
const MARGIN = 24;

const set = (element, values) => Object.entries(values).forEach((entry) => element.setAttribute(...entry));

function plotlyChart(chart) {
  const { width, height } = chart._fullLayout;
  return {
    title: chart.layout.title.text.replace(/<[^>]*>/g, ""),
    image: (format) => window.Plotly.toImage(chart, { format, width, height, scale: format === "png" ? PNG_SCALE : 1 }),
  };
}

function altairChart(chart) {
  const drawn = () => chart.querySelector("svg.marks");
  async function image(format) {
    // The file lacks the page's font, and needs a margin for a wider one.
    const box = drawn().getBoundingClientRect();
    const [width, height] = [box.width + 2 * MARGIN, box.height + 2 * MARGIN].map(Math.floor);
    const copy = drawn().cloneNode(true);
    set(copy, { width, height, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`, style: "" });
    // On the page's own background, since the text has the theme's colour.
    const paper = document.createElementNS(copy.namespaceURI, "rect");
    const fill = getComputedStyle(document.querySelector(".stApp")).backgroundColor;
    set(paper, { x: -MARGIN, y: -MARGIN, width, height, fill });
    copy.prepend(paper);
    const svg = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(copy))}`;
    if (format === "svg") return svg;
    const picture = Object.assign(new Image(), { src: svg });
    await picture.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: PNG_SCALE * width, height: PNG_SCALE * height });
    canvas.getContext("2d").drawImage(picture, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  }
  return { title: drawn().querySelector(".role-title-text").textContent, image };
}

export default function ({ parentElement }) {
  const list = document.createElement("div");
  list.className = "save-figures";
  parentElement.replaceChildren(list);
  for (const chart of document.querySelectorAll(".js-plotly-plot, [data-testid=stVegaLiteChart]:has(.role-title-text)")) {
    const { title, image } = chart.matches(".js-plotly-plot") ? plotlyChart(chart) : altairChart(chart);
    const key = chart.closest("[class*=st-key-]").className.match(/st-key-(\S+)/)[1];
    const row = list.appendChild(document.createElement("div"));
    row.appendChild(document.createElement("span")).textContent = title;
    for (const format of ["svg", "png"]) {
      const button = row.appendChild(document.createElement("button"));
      button.textContent = format.toUpperCase();
      button.setAttribute("aria-label", `Save ${title} as ${format.toUpperCase()}`);
      button.onclick = async () => {
        // The link is inside the menu, because a click anywhere else would close it.
        const link = row.appendChild(document.createElement("a"));
        link.href = await image(format);
        link.download = `${key}.${format}`;
        link.click();
        link.remove();
      };
    }
  }
}
