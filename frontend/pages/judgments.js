/** Shows what each field's choice calls for, and keeps the form's `questions` in step. */
import { byId } from "../dom.js";

const form = byId("judgments");

function refresh(card) {
  const { kind, into, labels } = card.querySelector("[data-target]").selectedOptions[0].dataset;
  const name = card.querySelector("[data-name]");
  const labeling = card.querySelector("[data-labeling]");
  const choice = { field: card.dataset.field, use: Boolean(kind || into) };
  card.querySelector("[data-naming]").hidden = name.disabled = !kind;
  if (labeling) labeling.hidden = labels === undefined;
  if (kind) Object.assign(choice, { kind, into: "", name: name.value });
  if (into) choice.into = into;
  if (!labeling || labeling.hidden) return choice;

  const offered = into ? [...byId(`labels-${into}`).options] : [];
  const known = new Set(["", ...offered.map((option) => option.value.toLowerCase())]);
  const inputs = [...card.querySelectorAll("[data-found]")];
  for (const input of inputs) {
    if (into) input.setAttribute("list", `labels-${into}`);
    else input.removeAttribute("list");
    input.nextElementSibling.hidden = !into || known.has(input.value.trim().toLowerCase());
  }
  choice.labels = Object.fromEntries(inputs.map((input) => [input.dataset.found, input.value]));
  return choice;
}

function refreshAll() {
  const cards = [...form.querySelectorAll("[data-field]")];
  form.elements.questions.value = JSON.stringify(cards.map(refresh));
}

if (form) {
  form.addEventListener("input", refreshAll);
  // After "Back", the browser puts earlier choices into the fields without telling anyone.
  addEventListener("pageshow", refreshAll);
  refreshAll();
}
