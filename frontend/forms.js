/**
 * Sends forms to the API, so that pages and scripts share one way of writing.
 *
 *   <form data-api="POST /api/v1/…">   a button's own data-api overrides the form's
 *     data-then="/next/{number}/"      where to go, filled from the reply; by default, reload
 *     data-done="Saved."               a notice for the page that follows
 *     data-confirm="Are you sure?"
 *     data-started-from="{…}"          the version that the form shows, from the tag `started_from`
 *     data-without="version notes"     on a button: fields that its own route does not take
 *     data-reveal="link"               stay, and show this field of the reply for copying; fires `revealed`
 *
 * A field named `a.b` nests and `a[]` is a list. A checkbox is a boolean, unless in a list. An
 * empty number, choice or data-null field is left out, or is null with data-null="send".
 * data-percent divides by 100, and data-json parses.
 * The pressed button's name and value go along, and a DELETE sends no other field. The API refuses
 * a field that it does not take. A refusal is shown in the form, which keeps what was typed.
 */
import { ApiError, call, identity } from "./api.js";
import { el } from "./dom.js";
import { session, store } from "./storage.js";

const NOTICE = "goldsmith:notice";
// Requests that cannot be undone. Only their button sends them, never Enter in a field.
const FINAL = /^POST .*\/(audits|decision|deletion|guidelines|hand-in|releases|reply|rounds|sample|settle|spot-checks|trial|\d+\/runs)\/$/;

function valueOf(field) {
  if (field.type === "checkbox" && !field.name.endsWith("[]")) return field.checked;
  if (["checkbox", "radio"].includes(field.type) && !field.checked) return undefined;
  if (field.type === "file") return field.files[0];
  if (field.value === "" && (field.type === "number" || field.matches("select, [data-null]"))) {
    return field.dataset.null === "send" ? null : undefined;
  }
  if ("json" in field.dataset) return JSON.parse(field.value);
  if ("percent" in field.dataset) return field.value / 100;
  return field.type === "number" ? Number(field.value) : field.value;
}

export function readForm(form, pressed) {
  const body = {};
  for (const field of form.elements) {
    if (!field.name || field.matches(":disabled")) continue;
    const value = field.type === "submit" && field !== pressed ? undefined : valueOf(field);
    if (value === undefined) continue;
    const path = field.name.replace("[]", "").split(".");
    const last = path.pop();
    const holder = path.reduce((outer, name) => (outer[name] ??= {}), body);
    if (field.name.endsWith("[]")) (holder[last] ??= []).push(value);
    else holder[last] = value;
  }
  return body;
}

/** Names the version that the edit started from, in those fields that it writes. */
export function withVersion(form, body) {
  if (!form.dataset.startedFrom) return body;
  const seen = Object.entries(JSON.parse(form.dataset.startedFrom)).filter(([name]) => name in body);
  return seen.length ? { ...body, if_unchanged: Object.fromEntries(seen) } : body;
}

function asUpload(body) {
  const data = new FormData();
  for (const [name, value] of Object.entries(body)) {
    const nested = typeof value === "object" && !(value instanceof File);
    data.append(name, nested ? JSON.stringify(value) : value);
  }
  return data;
}

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
function upload(method, url, body, form) {
  const words = el("span", {}, "Uploading…");
  const bar = el("progress", { value: 0, "aria-label": "Upload" });
  showInForm(form, el("div", { class: "notice stack tight", role: "status" }, words, bar));
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.responseType = "json";
    for (const [name, value] of Object.entries(identity())) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
    request.upload.onload = () => (words.textContent = "Reading the file…");
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(new ApiError(request.status, request.response));
    };
    request.send(asUpload(body));
  });
}

function showInForm(form, notice) {
  form.querySelector("[data-outcome]")?.remove();
  notice.dataset.outcome = "";
  form.append(notice);
  // A notice that comes while someone writes must not scroll their text out of sight.
  if (!form.querySelector("textarea:focus")) notice.scrollIntoView({ block: "nearest" });
}

export async function showError(form, error) {
  for (const field of form.elements) {
    if (error.fields?.includes(field.name)) field.setAttribute("aria-invalid", "true");
    else field.removeAttribute("aria-invalid");
  }
  if (error.stale) return showInForm(form, (await import("./stale.js")).takeIn(form, error.stale));
  showInForm(form, el("p", { class: "notice bad", role: "alert" }, error.message));
}

function reveal(form, secret, notice) {
  const field = el("input", { class: "grow", readonly: true, value: secret, "aria-label": "To copy" });
  const copy = el("button", { type: "button", "data-copy": secret }, "Copy");
  const words = el("p", {}, notice ?? "", " It is shown only this once.");
  const row = el("div", { class: "row" }, field, copy);
  showInForm(form, el("div", { class: "notice good stack tight", role: "status" }, words, row));
  field.select();
}

export function moveOn(address, notice) {
  if (notice) store(session, NOTICE, notice);
  if (address) location.assign(address);
  else location.reload();
}

export function takeNotice() {
  const notice = session?.getItem(NOTICE);
  session?.removeItem(NOTICE);
  return notice;
}

document.addEventListener("keydown", (event) => {
  const { form } = event.target;
  if (event.key !== "Enter" || event.isComposing || !form) return;
  if (!event.target.matches("select, input:not([type=submit], [type=file])")) return;
  const usual = [...form.elements].find((each) => each.type === "submit");
  const options = { ...form.dataset, ...usual?.dataset };
  if (options.confirm || FINAL.test(options.api ?? "")) event.preventDefault();
});

export async function submit(event) {
  const form = event.target;
  const options = { ...form.dataset, ...event.submitter?.dataset };
  if (!options.api) return;
  event.preventDefault();
  if (form.ariaBusy || (options.confirm && !confirm(options.confirm))) return;
  const [method, url] = options.api.split(" ");
  const body = readForm(form, event.submitter);
  const unsent = method === "DELETE" ? Object.keys(body) : (options.without?.split(" ") ?? []);
  for (const name of unsent) if (name !== event.submitter?.name) delete body[name];
  const hasFile = Object.values(body).some((value) => value instanceof File);
  form.ariaBusy = "true";
  try {
    const reply = await (hasFile ? upload(method, url, body, form) : call(method, url, withVersion(form, body)));
    if (!options.reveal) {
      const fill = (_, name) => encodeURIComponent(reply[name]);
      return moveOn(options.then?.replace(/\{(\w+)\}/g, fill), options.done);
    }
    reveal(form, reply[options.reveal], options.done);
    form.dispatchEvent(new CustomEvent("revealed", { detail: reply }));
  } catch (error) {
    showError(form, error);
  }
  form.ariaBusy = null;
}
