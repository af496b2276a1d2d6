/** The labeling screen. */
import { byId, isTyping, pageData } from "../dom.js";
import { loadKinds, Sheet } from "../sheet.js";
import { Feed } from "./feed.js";
import { Outbox } from "./outbox.js";
import { restoreGuide, showHelp, showHistory, showSaving, showWaiting, toggleGuide } from "./panels.js";

const POLL = 10_000;
const config = pageData("config");
const { questions, routes } = config;
await loadKinds(questions.map((question) => question.kind));

const outbox = new Outbox(config.owner, { onChange: () => showSaving(outbox, reopen), onSent: refill, onOtherTab: follow });
const unsent = outbox.pending().filter((message) => !message.isFlag).map((message) => message.assignment);
const feed = new Feed(routes, unsent);
let current = null; // {assignment, sheet, since, revisiting}
let answered = config.answered;
let refilling = false;
let outdated = false; // the guidelines or the questions have changed since this page was made
let offline = null; // why the last refill failed
let hold = null; // why this person gets no items: {reason, title, message}
let timer;

async function refill() {
  if (refilling) return;
  refilling = true;
  clearTimeout(timer);
  try {
    const reply = await feed.refill();
    outdated = reply.guideline_version !== config.guideline_version || reply.setup !== config.setup;
    hold = reply.hold;
    offline = null;
  } catch (error) {
    offline = error;
    if ([401, 404].includes(error.status) && error.explained && !outbox.pending().length) return location.reload();
  } finally {
    refilling = false;
  }
  const lost = current && !current.revisiting && !feed.ahead.some(({ id }) => id === current.assignment.id);
  if (!current || ((lost || (outdated && !current.revisiting)) && !offline && (hold || (!current.sheet.touched && !current.flagged)))) advance();
  if (!feed.ahead.length) timer = setTimeout(() => outbox.flush(), feed.drained ? POLL : offline ? 2000 : 0);
}

/** Two tabs hold the same items, so what one has finished the other must not offer again. */
function follow({ assignment, isFlag }) {
  if (isFlag) return;
  const known = feed.behind.find(({ id }) => id === assignment.id);
  answered += Boolean(assignment.answers) && assignment.revision === 1 && !known?.answers;
  byId("answered").textContent = answered.toLocaleString("en");
  feed.finish(assignment);
  if (current?.assignment.id !== assignment.id) return;
  if (current.sheet.touched) current.assignment = assignment; // so that this answer is a change
  else if (current.revisiting) reopen(assignment);
  else advance();
}

function advance() {
  if (outdated && !offline && !outbox.failure) return location.reload();
  if (feed.ahead.length) return show(feed.ahead[0], false);
  current = null;
  if (hold && !offline) return showHold();
  const state = feed.drained && !outbox.pending().length ? "finished" : offline || outbox.failure ? "offline" : "loading";
  if (state === "finished" && routes.finish) return location.assign(routes.finish);
  stage(state);
}

function showHold() {
  byId("held-title").textContent = hold.title;
  byId("held-message").textContent = hold.message;
  byId("held-quiz").hidden = hold.reason !== "quiz" || !routes.quiz;
  stage("held");
}

function stage(state, sheet) {
  for (const name of ["finished", "held", "offline", "loading"]) byId(name).hidden = name !== state;
  for (const name of ["skip", "flag", "next"]) byId(`${name}-button`).hidden = !sheet;
  byId("stage").replaceChildren(...(sheet ? [sheet.element] : []));
  byId("flagged").hidden = true;
  if (state === "offline") showWaiting(outbox.failure ?? offline);
  byId("revisiting").hidden = !current?.revisiting;
  byId("answered").textContent = answered.toLocaleString("en");
}

function show(assignment, revisiting) {
  const { item, answers, suggestions } = assignment;
  const sheet = new Sheet({ questions, item, answers, suggestions, onSubmit: answer });
  current = { assignment, sheet, revisiting, since: performance.now() };
  byId("skip-button").disabled = Boolean(answers);
  byId("revisiting-words").textContent = assignment.changeable
    ? "An earlier item. Answer again to change it."
    : "An earlier item. Its round is closed or you have seen it settled, so the answer stays as it is.";
  stage("item", sheet);
  scrollTo(0, 0);
  sheet.focus();
}

function reopen(assignment) {
  show(assignment, true);
}

function send(method, what, body, assignment, isFlag = false) {
  outbox.add({ method, url: `${routes.assignments}${assignment.id}/${what}/`, body, assignment, isFlag });
}

function answer(answers) {
  const before = current.assignment;
  if (before.changeable) {
    const after = { ...before, answers, revision: before.revision + 1 };
    const seconds = Math.round(performance.now() - current.since) / 1000;
    answered += !before.answers && !before.revision;
    feed.finish(after);
    send("PUT", "annotation", { answers, revision: after.revision, seconds }, after);
  }
  advance();
}

function skip() {
  if (!current || current.assignment.answers) return;
  feed.finish(current.assignment);
  send("POST", "skip", null, current.assignment);
  advance();
}

async function back() {
  const place = current?.revisiting ? feed.behind.findIndex(({ id }) => id === current.assignment.id) + 1 : 0;
  if (place >= feed.behind.length) await feed.loadHistory();
  if (feed.behind[place]) reopen(feed.behind[place]);
}

function flag() {
  if (!current) return;
  current.flagged = true;
  byId("flag").showModal();
}

byId("flag").querySelector("form").addEventListener("submit", ({ target, submitter }) => {
  const comment = target.comment.value.trim();
  if (submitter?.value === "cancel" || !comment) return;
  send("POST", "flags", { comment }, current.assignment, true);
  target.reset();
  byId("flagged").hidden = false;
});

const actions = {
  back,
  skip,
  flag,
  guide: () => toggleGuide(),
  history: async () => (await feed.loadHistory(), showHistory(feed.behind, questions, reopen)),
  help: () => showHelp(questions),
  next: () => current?.sheet.proceed(),
  resume: advance,
};
// Letters and digits belong to the labels.
const shortcuts = { Backspace: "back", ".": "skip", "!": "flag", "/": "guide", ",": "history", "?": "help" };

for (const [name, action] of Object.entries(actions)) {
  byId(`${name}-button`).addEventListener("click", () => (current?.sheet.focus(), action()));
}
document.addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (current?.sheet.key(event)) return event.preventDefault();
  if (isTyping(event) || event.repeat) return;
  const modified = event.ctrlKey || event.metaKey;
  let name = modified ? event.key === "z" && "back" : shortcuts[event.key];
  if (event.key === "Escape" && current?.revisiting) name = "resume";
  if (name) event.preventDefault(), actions[name]();
});
document.addEventListener("visibilitychange", () => document.hidden || outbox.flush());

restoreGuide();
outbox.flush();
// The outbox asks for items once it is empty. If it cannot empty, say why there are none.
setInterval(() => !current && outbox.failure && stage("offline"), 1000);
