/**
 * An item with its questions, as the labeling screen, the editor's preview and adjudication show it.
 *
 * Each question is drawn by its kind's widget; kinds/README.md has their contract.
 */
import { el, isTyping } from "./dom.js";
import { isPlain, loadFinder } from "./options.js";
import { SuggestionBar } from "./suggestion.js";

const LONG = 550; // from this extent on, the labels might be out of sight, so they stick to the window's foot
const DOCUMENT = 1600; // and from this one on, the text has a bar to find words in it

export const kinds = {};

// Firefox would search for ' and /, or any letter, and take the next keys.
addEventListener("keypress", (event) => isPlain(event) && /^\S$/u.test(event.key) && event.preventDefault());

/** Given the `questions`, it leaves out the parts that they do not use. */
export async function loadKinds(names, questions) {
  const load = async (name) => (kinds[name] ??= await import(`./kinds/${name}.js`)).load?.(questions);
  await Promise.all([loadFinder(questions), ...names.map(load)]);
}

/** The item's text with its target marked. Offsets count code points, as Array.from does. */
export function passage({ text, target }) {
  const box = el("p", { class: "passage", dir: "auto" });
  if (!target) return box.append(text), box;
  const points = Array.from(text);
  const part = (start, end) => points.slice(start, end).join("");
  box.append(part(0, target.start), el("mark", {}, part(target.start, target.end)), part(target.end));
  return box;
}

function context(item) {
  const rows = Object.entries(item.context ?? {}).flatMap(([name, value]) => [
    el("dt", {}, name),
    el("dd", { class: "exact", dir: "auto" }, value),
  ]);
  return rows.length > 0 && el("dl", { class: "context" }, rows);
}

/** Values by question id and with label ids, which outlast a rename or merge. */
function byIds(questions, valueFor) {
  const given = questions.map((each) => [each, valueFor(each) ?? null]).filter(([, value]) => value !== null);
  return Object.fromEntries(given.map(([question, value]) => {
    const idIn = (listOf, name) => listOf(question).find((label) => label.name === name)?.id ?? name;
    return [question.id, kinds[question.kind].mapLabels?.(value, (name) => idIn(({ labels }) => labels, name), idIn) ?? value];
  }));
}

/** A draft's value with today's label names. */
function restored(question, draft) {
  const { id, kind, label_names, relation_names, attribute_names, value_names } = question;
  const names = new Map(Object.entries({ ...label_names, ...relation_names, ...attribute_names, ...value_names }));
  const nameOf = (label) => names.get(label) ?? label;
  return draft[id] && (kinds[kind].mapLabels?.(draft[id], nameOf, (_, label) => nameOf(label)) ?? draft[id]);
}

/** About how many characters an item's lines would hold, as a short line takes the room of a full one. */
function extent({ text, context }) {
  const all = [text, ...Object.values(context ?? {})].join("\n");
  return all.length + 40 * all.split("\n").length;
}

export class Sheet {
  /**
   * `onSubmit` gets the answers by question name, and `onChange` hears of each edit. A `draft`, as
   * draft() gives it, is laid over the `answers`. `aside(question)` may add to a question, and
   * `wrappers`, a Map by question id, may `create` its widget. `keepsPlace` is for the reader.
   */
  constructor({ questions, item, answers, draft, suggestions, onSubmit, onChange, aside, wrappers, start, keepsPlace }) {
    Object.assign(this, { questions, onSubmit, onChange, touched: Boolean(draft), long: extent(item) > LONG });
    this.original = byIds(questions, ({ name }) => answers?.[name]);
    this.parts = questions.map((question) => {
      const [kind, suggestion] = [kinds[question.kind], suggestions?.[question.name]];
      const part = { question };
      if (suggestion) part.bar = new SuggestionBar({ question, kind, item, ...suggestion, onTake: () => this.#take(part) });
      part.widget = (wrappers?.get(question.id) ?? kind).create({
        question,
        item,
        value: (draft && question.id in draft ? restored(question, draft) : answers?.[question.name]) ?? null,
        suggestion: part.bar?.usable ? suggestion : undefined,
        change: () => this.#changed(part),
        done: () => this.#finished(part),
      });
      const id = `prompt-${question.id}`;
      const optional = !question.required && el("span", { class: "soft small" }, " (optional)");
      const heading = el("div", { class: "asked" }, el("h2", { id, dir: "auto" }, question.prompt || question.name, optional));
      part.element = el(
        "div",
        { class: kind.drawsText || part.widget.fields?.length ? "question draws" : "question", role: "group", "aria-labelledby": id, "aria-describedby": part.bar?.id, onfocusin: () => this.#mark(part) },
        heading,
        aside?.(question),
        part.widget.element,
      );
      if (part.bar) {
        // A palette stays in sight however long the text is.
        const palette = part.element.querySelector(".palette");
        if (palette) palette.prepend(part.bar.element);
        else heading.append(part.bar.element);
        this.#offer(part);
      }
      return part;
    });
    this.text = passage(item);
    const isLaidOut = item.display || this.parts.some(({ widget }) => widget.fields?.length);
    this.problem = el("p", { class: "notice bad", role: "alert", hidden: true });
    this.element = el(
      "div",
      { class: questions.length > 1 ? "sheet several" : "sheet", tabindex: -1 },
      isLaidOut ? el("div", { class: "item-fields" }) : [context(item), this.text], ...this.parts.map((part) => part.element), this.problem,
    );
    this.element.classList.toggle("long", this.long);
    if (extent(item) > DOCUMENT) {
      this.element.classList.add("document");
      // With no connection the module may not come, and the browser's own search is left.
      import("./reader/reader.js").then(({ readerOf }) => (this.reader = readerOf(this, keepsPlace && item)), () => {});
    }
    this.#reveal();
    if (isLaidOut || item.neighbours) import("./fields-of-sheet.js").then(({ arranging }) => (this.arrange = arranging(this, item))());
    const isOpen = ({ widget }) => widget.value() === null || (!wrappers && widget.problem?.());
    const first = (part) => (draft ? isOpen(part) : part.question.name === start);
    // Spans that were begun are a value, and yet the work goes on there.
    const marking = draft && this.#shown().findLast(({ question }) => question.id in draft);
    const stays = marking && kinds[marking.question.kind].drawsText;
    this.#mark((stays ? marking : this.#shown().find(first)) ?? this.parts[0]);
  }

  focus() {
    this.element.focus({ preventScroll: true });
    this.active?.widget.focus?.();
  }

  answers() {
    const given = this.#shown().map((part) => [part.question.name, part.widget.value()]);
    return Object.fromEntries(given.filter(([, value]) => value !== null));
  }

  answersById() {
    const answers = this.answers();
    return byIds(this.questions, ({ name }) => answers[name]);
  }

  /** All that is marked or typed, even if it is half an answer or its question is hidden just now. */
  draft() {
    const cleared = Object.fromEntries(Object.keys(this.original).map((id) => [id, null]));
    return Object.assign(cleared, byIds(this.questions, (question) => {
      const { widget } = this.parts.find((part) => part.question === question);
      return widget.draft ? widget.draft() : widget.value();
    }));
  }

  /** Whether it holds anything other than the `answers` that it was given. */
  changed() {
    return JSON.stringify(this.draft()) !== JSON.stringify(this.original);
  }

  /** Enter or Next: go on with the answers as they are. It never takes a suggestion. */
  proceed() {
    this.active.widget.leave?.();
    if (this.#objects(this.active)) return;
    const later = this.#shown().slice(this.#shown().indexOf(this.active) + 1);
    const open = later.find((part) => part.widget.value() === null);
    if (open && !this.#lacks(this.active)) this.#activate(open);
    else this.submit();
  }

  submit() {
    if (this.#shown().some((part) => this.#objects(part))) return;
    const answers = this.answers();
    const lacking = this.#shown().find((part) => this.#lacks(part));
    if (!lacking && Object.keys(answers).length) return this.onSubmit(answers);
    const { prompt, name } = lacking?.question ?? {};
    const untaken = (lacking ? [lacking] : this.#shown()).some((part) => part.bar?.open);
    const words = lacking ? `Answer first: ${prompt || name}` : "Answer at least one question.";
    this.#complain(untaken ? `A suggestion is no answer until you take it. ${words}` : words, lacking);
  }

  /** Returns true if the key was used. */
  key(event) {
    if (event.isComposing || this.active?.widget.keepsKey?.(event)) return false;
    const onControl = event.target.matches("button, a, summary");
    if (onControl && ["Enter", " "].includes(event.key)) return false;
    // A key held down must not run through several items.
    if (this.active?.bar?.isKey(event)) return event.repeat || this.#take(this.active), true;
    if (this.active?.widget.key(event) || this.reader?.key(event)) return true;
    if (event.key === "Enter" && !event.shiftKey && !event.repeat) return this.proceed(), true;
    if (isTyping(event)) return event.key === "Escape" && (this.element.focus(), true);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    // In a document these keys scroll.
    return Boolean(step) && (!this.reader || event.altKey) && this.step(step);
  }

  /** The active question's place among those shown, and their number. */
  get position() {
    return [this.#shown().indexOf(this.active), this.#shown().length];
  }

  /** Go to the question after (1) or before (-1). Returns whether there is one. */
  step(by) {
    const neighbour = this.#shown()[this.position[0] + by];
    if (neighbour) this.#activate(neighbour);
    return Boolean(neighbour);
  }

  #take(part) {
    this.#mark(part);
    this.focus(); // the button is about to be disabled
    part.widget.accept();
  }

  #offer({ bar, widget }) {
    if (bar) bar.open = bar.usable && Boolean(widget.accept) && (widget.untaken?.() ?? widget.value() === null);
  }

  #objects(part) {
    const problem = part.widget.problem?.();
    if (problem) this.#complain(problem, part);
    return Boolean(problem);
  }

  #complain(words, part) {
    this.problem.textContent = words;
    this.problem.hidden = false;
    // Under a long text, the foot of the sheet is out of sight.
    const { element } = part ?? this.active;
    (element.querySelector(".palette") ?? (this.long ? element : this.element)).append(this.problem);
    if (part) this.#activate(part);
  }

  #lacks(part) {
    return part.question.required && part.widget.value() === null;
  }

  #shown() {
    return this.parts.filter((part) => !part.element.hidden);
  }

  #changed(part) {
    this.touched = this.problem.hidden = true;
    this.#offer(part);
    this.#mark(part);
    this.#reveal();
    this.reader?.showQuestion();
    this.onChange?.();
  }

  #finished(part) {
    this.#changed(part);
    const following = this.#shown()[this.#shown().indexOf(part) + 1];
    if (following) this.#activate(following);
    else this.submit();
  }

  #mark(part) {
    if (part !== this.active) this.active?.widget.leave?.();
    this.active = part;
    for (const each of this.parts) each.element.classList.toggle("active", each === part);
    this.reader?.showQuestion();
  }

  #activate(part) {
    this.#mark(part);
    this.focus();
    // A question that sticks to the window's foot is in view already, and the text keeps its place.
    const stuck = getComputedStyle(part.element).position === "sticky" && part.element.getBoundingClientRect().top > 0;
    if (!stuck) part.element.scrollIntoView({ block: "nearest" });
  }

  /** Show the follow-up questions that the present answers lead to. */
  #reveal() {
    for (const { question, element } of this.parts) {
      const parent = this.parts.find((part) => part.question.id === question.shown_if?.question);
      if (!parent) continue;
      const value = parent.element.hidden ? null : parent.widget.value();
      const names = value === null ? [] : kinds[parent.question.kind].labelsIn(value);
      const leads = (name) => {
        const label = parent.question.labels.find((each) => each.name === name);
        return label && (question.shown_if.answers.includes(label.id) || leads(label.parent));
      };
      element.hidden = !names.some(leads);
    }
    this.text.hidden = Boolean(kinds[this.#shown()[0]?.question.kind]?.drawsText);
    this.arrange?.();
  }
}
