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
      button.onclick = async () => {
        const { width, height } = chart._fullLayout;
        // The link is inside the menu, because a click anywhere else would close it.
        const link = row.appendChild(document.createElement("a"));
        link.href = await window.Plotly.toImage(chart, { format, width, height, scale: format === "png" ? 3 : 1 });
        link.download = `${chart._context.toImageButtonOptions.filename}.${format}`;
        link.click();
        link.remove();
      };
    }
  }
}
