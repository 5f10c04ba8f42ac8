// Saves a file that came over this visitor's own connection.
export default function ({ data, parentElement }) {
  if (window.lastDownload === data.once) return;
  window.lastDownload = data.once;
  const text = atob(data.content);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const link = Object.assign(document.createElement("a"), { download: data.name, href: URL.createObjectURL(new Blob([bytes])) });
  parentElement.appendChild(link).click();
  link.remove();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}
