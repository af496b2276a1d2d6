/** The adjudication screen: the labeling sheet, with everyone's votes beside each question. */
import { call } from "../api.js";
import { byId, el, isTyping, pageData } from "../dom.js";
import { moveOn, showError } from "../forms.js";
import { loadKinds, Sheet } from "../sheet.js";

const { questions, item, answers, gold, disputed, votes } = pageData("config");
const form = byId("ruling");
await loadKinds(questions.map((question) => question.kind));

const chip = ({ label, colour, words }) =>
  el("span", { class: colour ? `chip hue-${colour}` : "chip", dir: "auto" }, [words, label].filter(Boolean).join(" · "));

function aside({ name }) {
  const rows = votes[name].flatMap(({ annotator, pieces }) => [
    el("dt", {}, annotator),
    el("dd", { class: "chips" }, pieces.map(chip)),
  ]);
  return rows.length ? el("dl", { class: "pairs" }, rows) : el("p", { class: "soft" }, "Nobody answered this.");
}

async function rule(given) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  // Questions that the votes settled stay theirs, unless the reviewer changed the answer.
  const isRuled = (name) => !disputed.length || JSON.stringify(given[name]) !== JSON.stringify(gold[name]);
  const rulings = Object.fromEntries(Object.entries(given).filter(([name]) => isRuled(name)));
  for (const { name, required } of questions) {
    if (!required && !(name in given) && (disputed.includes(name) || name in gold)) rulings[name] = null;
  }
  try {
    const body = { item: item.id, answers: rulings, note: form.note.value, if_disputed: disputed.length > 0 };
    await call("POST", form.dataset.url, body);
    moveOn(form.dataset.next);
  } catch (error) {
    showError(form, error);
    form.ariaBusy = null;
  }
}

const sheet = new Sheet({ questions, item, answers, aside, onSubmit: rule, start: disputed[0] });
byId("stage").append(sheet.element);
sheet.focus();

form.addEventListener("submit", (event) => (event.preventDefault(), sheet.submit()));
const shortcuts = {
  Backspace: () => byId("back")?.click(),
  ".": () => byId("skip").click(),
  "!": () => form.note.focus(),
};
document.addEventListener("keydown", (event) => {
  if (event.target === form.note) {
    if (["Enter", "Escape"].includes(event.key)) event.preventDefault(), sheet.focus();
  } else if (sheet.key(event)) event.preventDefault();
  else if (!isTyping(event) && !event.repeat && shortcuts[event.key]) {
    event.preventDefault();
    shortcuts[event.key]();
  }
});
