// A pair of buttons for each chart on the page. Plotly makes the files, so the server does no work.
export default function ({ parentElement }) {
  const list = document.createElement("div");
  list.className = "save-figures";
  parentElement.replaceChildren(list);
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    const title = chart.layout.title.text.replace(/<[^>]*>/g, "");
    const row = list.appendChild(document.createElement("div"));
    row.appendChild(document.createElement("span")).textContent = title;
    for (const format of ["svg", "png"]) {
      const button = row.appendChild(document.createElement("button"));
      button.textContent = format.toUpperCase();
      button.setAttribute("aria-label", `Save ${title} as ${format.toUpperCase()}`);
      button.onclick = () =>
        window.Plotly.downloadImage(chart, {
          format,
          filename: chart._context.toImageButtonOptions.filename,
          scale: format === "png" ? 3 : 1,
        });
    }
  }
}
