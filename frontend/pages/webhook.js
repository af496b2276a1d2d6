/** A webhook's pages: the choice of projects, and waiting for a message that was just asked for. */
import { call } from "../api.js";

const POLL_MS = 1000;
const all = document.querySelector("[name=all_projects]");

function followAll() {
  document.querySelector("#some-projects").disabled = all.checked;
}
followAll();
all.addEventListener("change", followAll);
all.form.addEventListener("merged", () => setTimeout(followAll));

// Enter in the field that shows the secret would add the webhook again, and the refusal would hide the secret.
all.form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.readOnly) event.preventDefault();
});

// From here on, a reload leads to the new webhook, where an empty form would suggest that it was not added.
document.querySelector("#new-webhook")?.addEventListener("revealed", ({ detail }) => {
  history.replaceState(null, "", `../${detail.id}/`);
  document.querySelector("#after-adding a").href = location.href;
});

/** Reloads once the worker has tried it, but not while that would lose an edit or a new secret. */
async function follow(address) {
  const delivery = await call("GET", address).catch(() => null);
  const isTried = delivery && (delivery.attempts || delivery.state !== "waiting");
  if (isTried && !document.querySelector("details[open] form")) location.reload();
  else setTimeout(follow, POLL_MS, address);
}
const awaited = document.querySelector("[data-awaited]");
if (awaited) follow(awaited.dataset.awaited);
