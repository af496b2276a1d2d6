/** A run's page: the curves while it trains, and the words behind one prediction. */
import { call } from "../api.js";
import { byId, el } from "../dom.js";
import { showError } from "../forms.js";

const ACTIVE = ["queued", "running"];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The server draws the curves, so the page is fetched again whenever they have grown. */
async function follow(live) {
  let drawn;
  for (;;) {
    await pause(700);
    const run = await call("GET", live.dataset.url).catch((error) => error.status === 404 && { state: "deleted" });
    if (!run) continue;
    if (!ACTIVE.includes(run.state)) return location.reload();
    byId("stage").textContent = `${run.stage || "Waiting for its turn"}…`;
    byId("no-worker").hidden = !run.job.no_worker;
    live.querySelector("progress").value = run.job.progress;
    const curve = JSON.stringify(run.curve);
    if (curve === drawn || !run.curve.length) continue;
    const page = await fetch(location.href).then((reply) => reply.text(), () => "");
    const curves = new DOMParser().parseFromString(page, "text/html").getElementById("curves");
    if (!curves) continue;
    curves.querySelector("details")?.toggleAttribute("open", Boolean(live.querySelector("details[open]")));
    byId("curves").replaceWith(curves);
    drawn = curve;
  }
}

const signed = (weight) => `${weight < 0 ? "−" : "+"}${Math.abs(weight).toFixed(2)}`;
const chips = (title, named) => named.length && [
  el("dt", {}, title),
  el("dd", {}, el("span", { class: "chips" }, named.map(([name, weight]) => el("span", { class: "chip" }, el("bdi", {}, name), ` ${signed(weight)}`)))),
];

function explained(text, { label, probability, words, features }) {
  const characters = [...text];
  const most = Math.max(0.1, ...words.map(({ weight }) => Math.abs(weight)));
  const telling = words.filter(({ weight }) => Math.abs(weight) >= most / 8);
  let at = 0;
  const marked = telling.flatMap(({ text: word, start, end, weight }) => {
    const before = characters.slice(at, start).join("");
    at = end;
    return [before, el(weight > 0 ? "ins" : "del", { class: Math.abs(weight) > most / 2 && "much", title: signed(weight) }, word)];
  });
  const strongest = telling.toSorted((a, b) => Math.abs(b.weight) - Math.abs(a.weight)).slice(0, 8);
  const sure = probability >= 0.995 ? "over 99" : Math.round(probability * 100);
  return [
    el("p", { class: "verdict" }, "It says ", el("b", {}, el("bdi", {}, label)), `, and is ${sure}% sure.`),
    el("p", { class: "weighed exact", dir: "auto" }, marked, characters.slice(at).join("")),
    el("dl", { class: "pairs small strongest" },
      chips("Words", strongest.map(({ text: word, weight }) => [word, weight])) || [],
      chips("Features", features.map(({ name, weight }) => [name, weight])) || []),
    el("p", { class: "soft small" }, "Underlined words speak for this label, dotted ones against it. A word’s figure is how far the log-odds fall without it.",
      features.length ? " A feature’s is its part in the lead over the next label." : ""),
  ];
}

async function ask(event) {
  event.preventDefault();
  const form = event.target;
  const text = form.text.value;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  form.querySelector("[data-outcome]")?.remove();
  byId("answer").replaceChildren(el("p", { class: "soft" }, "Asking the model. Its first answer takes longest."));
  try {
    let job = await call("POST", form.dataset.url, { text });
    while (ACTIVE.includes(job.state)) {
      if (job.no_worker) throw new Error("No worker is running, and the model lives there. Start one with “goldsmith worker”.");
      await pause(300);
      job = await call("GET", `/api/v1/jobs/${job.id}/`);
    }
    if (job.error) throw new Error(job.error);
    byId("answer").replaceChildren(...explained(text, job.result));
  } catch (error) {
    byId("answer").replaceChildren();
    showError(form, error);
  }
  form.ariaBusy = null;
}

if (byId("live")) follow(byId("live"));
byId("why")?.addEventListener("submit", ask);
