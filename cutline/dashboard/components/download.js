// The download button. The file is saved only once all of it has come; a failure is told in words.

const ICON = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="M12 4v11m-5-4 5 5 5-5M5 15v5h14v-5"/></svg>`;
const UNREACHED = "The file didn't arrive. Check the connection and try again.";

/** @param {{parentElement: HTMLElement, data: {ticket: string, label: string, primary: boolean}}} mount */
export default function ({ parentElement, data }) {
  if (!parentElement.querySelector("button")) {
    const markup = `<div class="cl-download"><button type="button">${ICON}<span></span></button></div>`;
    parentElement.insertAdjacentHTML("beforeend", markup);
  }
  const button = parentElement.querySelector("button");
  button.lastElementChild.textContent = data.label;
  button.classList.toggle("cl-primary", data.primary);
  button.onclick = async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    button.nextElementSibling?.remove();
    const textContent = await save(data.ticket).catch(() => UNREACHED);
    button.ariaBusy = null;
    if (textContent) button.after(Object.assign(document.createElement("p"), { role: "alert", textContent }));
  };
}

/** Gives the reason, if it fails. @param {string} ticket @returns {Promise<string | undefined>} */
async function save(ticket) {
  const headers = { "X-Cutline-Ticket": ticket };
  const response = await fetch(new URL("transfer", location.href), { method: "POST", headers });
  if (response.status === 202) return save(await response.text());
  const name = response.headers.get("Content-Disposition")?.split("''")[1];
  if (!name) return response.headers.get("Content-Type")?.startsWith("text/plain") ? response.text() : UNREACHED;
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
