/**
 * The form for a run. It keeps only what the lead has changed in the preset; the server says
 * what every other option then is, so no rule about recipes is repeated here.
 */
import { call } from "../api.js";
import { byId, el, pageData } from "../dom.js";
import { moveOn } from "../forms.js";

const form = byId("recipe");
const boxes = new Map([...form.querySelectorAll("[data-option]")].map((box) => [box.dataset.option, box]));
const inputs = (box) => [...box.querySelectorAll("input, select")];
let changes = pageData("start").options;
let recipe = {};
let preset = {}; // its own values, as far as they have been seen
let asked = 0;
let timer;

function read(box) {
  const fields = inputs(box);
  if (box.dataset.type === "flag") return fields[0].checked;
  if (box.dataset.type === "choices") return fields.filter((field) => field.checked).map((field) => field.value);
  if (!box.querySelector("table")) return fields[0].value;
  const filled = Map.groupBy(fields.filter((field) => field.value), (field) => field.dataset.gold);
  const row = (cells) => Object.fromEntries(cells.map((cell) => [cell.dataset.said, cell.value]));
  return Object.fromEntries([...filled].map(([gold, cells]) => [gold, row(cells)]));
}

function write(box, value) {
  for (const field of inputs(box)) {
    const { gold, said } = field.dataset;
    if (box.dataset.type === "flag") field.checked = value;
    else if (box.dataset.type === "choices") field.checked = value.includes(field.value);
    else if (gold) field.value = value?.[gold]?.[said] ?? "";
    else field.value = box.dataset.type === "costs" && value ? JSON.stringify(value) : (value ?? "");
  }
}

const request = () => ({ family: form.family.value, preset: form.preset.value, options: changes });

function showFault(error) {
  byId("fault").hidden = !error;
  byId("fault").textContent = error?.message ?? "";
  for (const [name, box] of boxes) {
    const faulty = error?.fields?.includes(name);
    box.querySelector(".errorlist")?.remove();
    if (faulty) box.append(el("p", { class: "errorlist small" }, error.message));
    for (const field of inputs(box)) field.ariaInvalid = faulty ? "true" : null;
  }
}

function show(steps) {
  for (const [name, value] of Object.entries(recipe)) if (!(name in changes)) preset[name] = value;
  // An option that is put back as it was is no change.
  const same = (name) => name in changes && JSON.stringify(recipe[name]) === JSON.stringify(preset[name]);
  byId("loading").hidden = true;
  for (const [name, box] of boxes) {
    box.hidden = !(name in recipe);
    box.classList.toggle("changed", name in changes && !same(name));
    if (name in recipe && !(name in changes && box.contains(document.activeElement))) write(box, recipe[name]);
  }
  for (const cell of form.querySelectorAll("[data-gold]")) {
    const apart = Math.abs(cell.closest("tr").rowIndex - cell.closest("td").cellIndex);
    cell.placeholder = recipe.costs === "ordered" ? apart : 1;
  }
  for (const option of form.querySelectorAll("[data-try] option[value]:not([value=''])")) option.hidden = !(option.value in recipe);
  const changed = Object.keys(changes).filter((name) => !same(name)).length;
  Object.assign(byId("changed"), { hidden: !changed, textContent: `${changed} changed` });
  byId("vectors").hidden = !("embedding_size" in recipe) || recipe.unit === "characters";
  byId("preview").hidden = !steps.length;
  byId("steps").replaceChildren(...steps.flatMap(({ title, tokens }) => [
    el("dt", {}, title),
    el("dd", {}, el("span", { class: "chips" }, tokens.map((token) => el("span", { class: "chip", dir: "auto" }, token)))),
  ]));
}

async function refresh() {
  const turn = ++asked;
  try {
    const reply = await call("POST", `${form.dataset.url}preview/`, { ...request(), text: form.sentence.value });
    if (turn !== asked) return;
    recipe = reply.recipe;
    showFault(null);
    show(reply.steps);
  } catch (error) {
    if (turn === asked) showFault(error);
  }
}

function change(box) {
  const name = box.dataset.option;
  changes[name] = read(box);
  for (const [other, { dataset }] of boxes) {
    const [needed, ...values] = dataset.onlyIf?.split(" ") ?? [];
    if (needed === name && !values.includes(changes[name])) delete changes[other];
  }
}

function chooseFamily() {
  for (const card of form.querySelectorAll("[data-family]")) card.hidden = card.dataset.family !== form.family.value;
  form.querySelector("[data-family]:not([hidden]) input").checked = true;
}

function search() {
  const rows = [...form.querySelectorAll("[data-try]")].map(inputs).filter(([option]) => option.value);
  const space = rows.map(([option, values]) => [option.value, values.value.trim().split(/[\s;]+/).map((each) => each.replace(/,$/, ""))]);
  return { trials: form.trials.value, space: Object.fromEntries(space) };
}

const uploaded = new Map();

async function embeddings() {
  const [file] = form.vectors.files;
  if (byId("vectors").hidden) return null;
  if (!file) return form.kept?.checked ? form.kept.value : null;
  if (!uploaded.has(file)) {
    const body = new FormData();
    body.append("file", file);
    uploaded.set(file, (await call("POST", form.dataset.uploads, body)).id);
  }
  return uploaded.get(file);
}

form.addEventListener("input", ({ target }) => {
  const box = target.closest("[data-option]");
  const choosing = ["family", "preset"].includes(target.name);
  if (target.name === "family") chooseFamily();
  if (choosing) [changes, preset] = [{}, {}];
  if (box) change(box);
  byId("search").hidden = !form.searches.checked;
  if (!(box || choosing || target === form.sentence)) return;
  asked++;
  clearTimeout(timer);
  timer = setTimeout(refresh, target.matches("select, [type=radio], [type=checkbox]") ? 0 : 300);
});

// Enter in the sentence asks for its preview, and must not start a training.
form.sentence.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button.primary");
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  clearTimeout(timer);
  asked++;
  button.textContent = form.vectors.files.length ? "Uploading the embeddings…" : "Starting…";
  try {
    const { number } = await call("POST", `${form.dataset.url}runs/`, {
      ...request(),
      name: form.elements.title.value,
      release: form.release.value,
      embeddings: await embeddings(),
      search: form.searches.checked ? search() : null,
    });
    moveOn(`${form.dataset.runs}${number}/?${form.dataset.query}`);
  } catch (error) {
    showFault(error);
    const faulty = form.querySelector("[aria-invalid]");
    if (faulty) byId("advanced").open = true;
    faulty?.focus();
    button.textContent = "Train";
    form.ariaBusy = null;
  }
});

refresh();
