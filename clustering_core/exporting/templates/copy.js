// A button of class cl-copy puts the table next to it on the clipboard, as cells that Excel takes.
// The report and the dashboard share it. It uses the copy event, which needs no HTTPS.

// A property, and no listener, so that loading it again changes nothing.
document.onclick = (event) => {
  const button = /** @type {Element} */ (event.target).closest(".cl-copy");
  if (!button) return;
  const rows = [...button.parentElement.querySelectorAll("tr")].map((row) =>
    // biome-ignore lint/performance/useDomNodeTextContent: a cell is copied as it shows
    [...row.cells].flatMap((cell) => [asCell(cell.innerText), ...Array(cell.colSpan - 1).fill("")]).join("\t"),
  );
  const fill = (/** @type {ClipboardEvent} */ copying) => {
    copying.clipboardData.setData("text/plain", `${rows.join("\r\n")}\r\n`);
    copying.preventDefault();
    copying.stopImmediatePropagation();
  };
  document.addEventListener("copy", fill, { capture: true });
  button.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
  document.removeEventListener("copy", fill, { capture: true });
  setTimeout(() => (button.textContent = "Copy"), 1500);
};

/** Text that a spreadsheet would run gets an apostrophe, as in the CSV. @param {string} shown */
function asCell(shown) {
  const text = shown.replace(/\s+/g, " ").trim();
  const live = /^[=+\-@＝＋－＠]/.test(text) && !/^[-+]?\p{Sc}?[\d.,]*\d%?$/u.test(text);
  const cell = live ? `'${text}` : text;
  return cell.includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell;
}
