/** An attempt at the quiz. Each answer is saved as it is given; the server marks them at the end. */
import { call } from "../api.js";
import { byId, isTyping, pageData } from "../dom.js";
import { ignoreSecondClick } from "../double-click.js";
import { LocalDraft } from "../local-draft.js";
import { loadKinds, Sheet } from "../sheet.js";

const TIMEOUT = 15_000;
const { questions, routes, items } = pageData("config");
await loadKinds(questions.map((question) => question.kind));
let place, sheet;
let saving = false;
const draftOf = (row) => new LocalDraft("quiz", byId("stage").dataset.attempt, row.item.id);

/** The place after the last item is where the attempt is handed in. */
function show(wanted) {
  place = wanted;
  const row = items[place];
  const onChange = () => draftOf(row).write(sheet.changed() ? sheet.draft() : null);
  sheet = row && new Sheet({ questions, ...row, draft: draftOf(row).read(), onSubmit: answer, onChange, keepsPlace: true });
  byId("main").classList.toggle("long", Boolean(sheet?.long));
  byId("stage").replaceChildren(...(row ? [sheet.element] : []));
  byId("place").textContent = row ? `Item ${place + 1} of ${items.length}` : "";
  byId("hand-in").hidden = Boolean(row);
  byId("next").hidden = !row;
  byId("back").disabled = place === 0;
  byId("problem").hidden = true;
  ignoreSecondClick();
  scrollTo(0, 0);
  (sheet ?? byId("hand-in").querySelector("button")).focus();
}

async function answer(answers) {
  if (saving) return;
  saving = true;
  try {
    await call("PUT", routes.quiz, { item: items[place].item.id, answers }, TIMEOUT);
    items[place].answers = answers;
    draftOf(items[place]).write(null);
    show(place + 1);
  } catch (error) {
    byId("problem").textContent = `This answer is not saved. ${error.message}`;
    byId("problem").hidden = false;
  }
  saving = false;
}

const back = () => place > 0 && !saving && show(place - 1);
byId("back").addEventListener("click", back);
byId("next").addEventListener("click", () => sheet.proceed());
document.addEventListener("keydown", (event) => {
  if (saving) return;
  if (sheet?.key(event)) event.preventDefault();
  else if (event.key === "Backspace" && !isTyping(event) && !event.repeat) event.preventDefault(), back();
});

const unanswered = items.findIndex((row) => !row.answers || draftOf(row).read());
show(unanswered < 0 ? items.length : unanswered);
