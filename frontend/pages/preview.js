/**
 * A change in a form with data-previews fetches the page with that form as its query, and swaps
 * in the parts marked data-preview, by id. So the focus and the other forms stay as they are.
 */
import { byId } from "../dom.js";

const parts = () => document.querySelectorAll("[data-preview]");
let latest;

document.addEventListener("change", async ({ target }) => {
  const form = target.closest("form[data-previews]");
  if (!form) return;
  if (target.name === "role") takeRole(target);
  const address = `?${new URLSearchParams(new FormData(form))}`;
  latest = address;
  for (const part of parts()) part.ariaBusy = "true";
  // Until the new mapping has come, the button would import the old one.
  byId("start").querySelector("button").disabled = true;
  const markup = await fetch(address).then((reply) => reply.text(), () => "");
  if (address !== latest) return;
  const page = new DOMParser().parseFromString(markup, "text/html");
  if (!page.querySelector("[data-preview]")) return location.assign(address);
  const [focused, open] = [document.activeElement.id, byId("reading").open];
  for (const part of parts()) {
    part.replaceChildren(...page.getElementById(part.id).childNodes);
    part.ariaBusy = null;
  }
  byId("reading").open ||= open;
  byId(focused)?.focus({ preventScroll: true });
  history.replaceState(null, "", address);
});

/** Most roles go to one column, so the column that had this one becomes metadata. */
function takeRole(field) {
  if ("shared" in field.selectedOptions[0].dataset) return;
  // "target" stands for both "target_start" and "target_end".
  const overlaps = (role) => role.startsWith(field.value) || field.value.startsWith(role);
  for (const other of field.form.querySelectorAll("[name=role]")) {
    if (other !== field && overlaps(other.value)) other.value = "metadata";
  }
}
