/** The guidelines editor: saves the draft while the lead types, and shows it rendered. */
import { call } from "../api.js";
import { byId } from "../dom.js";

const source = byId("source");
let saved = source.value;
let timer;

async function save() {
  const text = source.value;
  try {
    const { html } = await call("PUT", source.dataset.draft, { text });
    saved = text;
    if (text !== source.value) return;
    byId("preview").innerHTML = html; // cleaned by the server
    byId("draft-state").textContent = "Draft saved. Annotators see nothing until you publish.";
  } catch (error) {
    byId("draft-state").textContent = `The draft is not saved. ${error.message}`;
  }
}

source.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(save, 300);
});
source.form.addEventListener("submit", () => clearTimeout(timer));
addEventListener("beforeunload", (event) => {
  if (source.value !== saved && !source.form.ariaBusy) event.preventDefault();
});
