/** What surrounds the item: the state of saving, the guidelines, history and key help. */
import { byId, el } from "../dom.js";
import { kinds } from "../sheet.js";

const GUIDE_HIDDEN = "goldsmith:guide-hidden";
const CAUSES = { 503: "The server cannot use its database just now.", 507: "The server’s disk is full; please tell your lead." };
const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

export function showSaving(outbox, reopen) {
  const waiting = outbox.pending().length;
  const refused = outbox.refused();
  const failure = waiting && outbox.failure;
  let [state, words] = ["saved", "All saved"];
  if (failure) [state, words] = ["failing", `${plural(waiting, "answer")} not saved yet${failure.status === 401 ? "" : ". Retrying…"}`];
  else if (waiting) [state, words] = ["saving", "Saving…"];
  else if (refused.length) [state, words] = ["failing", `${plural(refused.length, "answer")} refused`];
  Object.assign(byId("saving"), { textContent: words }).dataset.state = state;
  // Only trouble is worth a screen reader's interruption.
  byId("saving").ariaLive = state === "failing" ? "assertive" : "off";
  showTrouble(failure, outbox.unstored.size);
  byId("refused").hidden = !refused.length;
  byId("refused").replaceChildren(...refused.map((message) => refusal(message, outbox, reopen)));
}

/** Says why answers wait, if the server has told us, and where they are meanwhile. */
function showTrouble(failure, unstored) {
  const say = (id, words) => byId(id).textContent !== words && (byId(id).textContent = words);
  const signedOut = failure?.status === 401;
  byId("trouble").hidden = !failure || !(signedOut || failure.explained || unstored);
  if (byId("trouble").hidden) return;
  say("trouble-reason", signedOut ? "You have been signed out." : (CAUSES[failure.status] ?? failure.message));
  const kept = unstored ? "Keep this page open: this browser has no room to store your answers" : "Your answers are kept in this browser";
  say("trouble-kept", `${kept}. They are sent once ${signedOut ? "you" : "the server takes them."}`);
  Object.assign(byId("trouble-link"), { hidden: !signedOut, target: unstored ? "_blank" : "" });
}

export function showWaiting(failure) {
  const what = failure?.status === 401 ? "you to sign in" : failure?.status ? "the server" : "the connection";
  byId("offline-title").textContent = `Waiting for ${what}`;
}

function refusal(message, outbox, reopen) {
  const { assignment } = message;
  const again = () => (outbox.remove(message), reopen({ ...assignment, answers: null }));
  return el(
    "div",
    { class: "notice bad row", role: "alert" },
    el("span", { class: "grow" }, `Not saved: “${assignment.item.text.slice(0, 60)}”. ${message.refusal}`),
    el("button", { type: "button", onclick: again }, "Answer again"),
    el("button", { type: "button", class: "quiet", onclick: () => outbox.remove(message) }, "Dismiss"),
  );
}

export function toggleGuide(hidden = !byId("guide").hidden) {
  byId("guide").hidden = hidden;
  byId("guide-button").ariaExpanded = !hidden;
  localStorage.setItem(GUIDE_HIDDEN, hidden);
}

export function restoreGuide() {
  const stored = localStorage.getItem(GUIDE_HIDDEN);
  toggleGuide(stored === null ? innerWidth < 1000 : stored === "true");
}

export function showHistory(assignments, questions, reopen) {
  const summary = (answers) =>
    questions
      .filter((question) => question.name in answers)
      .map((question) => kinds[question.kind].describe(answers[question.name]))
      .join(" · ");
  const row = (assignment) =>
    el(
      "button",
      { type: "button", class: "quiet past", onclick: () => (byId("history").close(), reopen(assignment)) },
      el("span", { dir: "auto" }, assignment.item.text.slice(0, 200)),
      el("span", { class: "badge" }, assignment.answers ? summary(assignment.answers) : "skipped"),
    );
  const nothing = el("p", { class: "soft" }, "What you answer or skip will be listed here.");
  byId("history-list").replaceChildren(...(assignments.length ? assignments.map(row) : [nothing]));
  byId("history").showModal();
}

export function showHelp(questions) {
  const rows = questions.flatMap((question) => kinds[question.kind].keys(question));
  byId("answer-keys").replaceChildren(
    ...rows.flatMap(([key, what]) => [el("dt", {}, el("kbd", {}, key)), el("dd", {}, what)]),
  );
  byId("help").showModal();
}
