/**
 * A text with spans drawn on it, and a selection that mouse, finger and keys can make.
 *
 * Offsets here are UTF-16 units. The element's text nodes are exactly the text, as label names are
 * drawn by CSS, so a place in the page is a count of the characters before it.
 */
import { el } from "./dom.js";
import { firstWhere, onNextLine, pieces, sideways } from "./reading.js";

const LONG = 500; // characters, from which on smaller type saves scrolling

export const overlap = (a, b) => a.start < b.end && b.start < a.end;
export const same = (a, b) => a.start === b.start && a.end === b.end;
const hull = (a, b) => ({ start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) });

export class MarkedText {
  spans = []; // {start, end, label, colour, suggested}
  selection = null;
  #anchor; // the end of the selection that stays
  #head; // the end that Shift and an arrow move
  #open = false; // a finger has chosen a first word, and the next tap gives the last

  /** `onSelect(dragged)` hears of each new selection. Words also end at the `cuts`. */
  constructor({ text, target, cuts, snap, onSelect }) {
    Object.assign(this, { text, target, onSelect });
    this.words = pieces(text, "word", cuts);
    this.units = snap ? this.words : pieces(text, "grapheme");
    this.element = el("div", {
      class: text.length > LONG ? "passage marked long" : "passage marked",
      dir: "auto",
      tabindex: 0,
      role: "textbox",
      "aria-readonly": "true",
      "aria-multiline": "true",
      "aria-label": "The text to mark",
      onpointerdown: ({ pointerType }) => (this.byFinger = pointerType === "touch"),
      onmousedown: (event) => this.#press(event),
    });
  }

  draw() {
    const { text, target, selection } = this;
    const spans = this.spans.toSorted((a, b) => b.start - a.start || a.end - b.end); // inner first
    const places = [...spans, target, selection].filter(Boolean);
    const edges = [...new Set([0, text.length, ...places.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
    this.nodes = [];
    const parts = edges.slice(1).map((end, n) => {
      const part = { start: edges[n], end };
      let node = new Text(text.slice(part.start, end));
      this.nodes.push({ ...part, node });
      if (selection && overlap(selection, part)) node = el("span", { class: "picked" }, node);
      if (target && overlap(target, part)) node = el("mark", {}, node);
      for (const span of spans.filter((each) => overlap(each, part))) {
        const look = `span hue-${span.colour}${span.suggested ? " suggested" : ""}`;
        node = el("span", { class: look, "data-label": span.end === end && span.label }, node);
      }
      return node;
    });
    this.element.replaceChildren(...parts);
  }

  /** Select a place exactly as it is, or nothing. */
  select(place, dragged = false) {
    const inside = place ? this.#within(place) : [];
    [this.#anchor, this.#head] = [inside[0] ?? place, inside.at(-1) ?? place];
    this.#open = false;
    this.selection = place && { start: place.start, end: place.end };
    this.onSelect(dragged);
  }

  /** Take over the browser's own selection, trimmed to words. Returns whether there was one. */
  adopt() {
    const native = getSelection();
    if (native.isCollapsed || !native.getRangeAt(0).intersectsNode(this.element)) return false;
    const { startContainer, startOffset, endContainer, endOffset } = native.getRangeAt(0);
    const inside = this.#within({ start: this.#offset(startContainer, startOffset), end: this.#offset(endContainer, endOffset) });
    native.removeAllRanges();
    this.select(inside.length ? hull(inside[0], inside.at(-1)) : null, true);
    return true;
  }

  /** Arrows, Home and End move; with Shift they extend. Returns true if the key was used. */
  key(event) {
    const byWord = event.ctrlKey || event.altKey;
    if (event.metaKey || (byWord && this.units === this.words)) return false;
    const units = byWord ? this.words : this.units;
    const step = sideways(event, this.element);
    const lines = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const from = this.selection && (event.shiftKey || lines ? this.#head : this.selection);
    const after = (offset) => firstWhere(units.length, (n) => units[n].end > offset);
    let to = { Home: 0, End: units.length - 1 }[event.key];
    if (step && !from) to = step > 0 ? 0 : units.length - 1;
    else if (step) to = step > 0 ? after(from.end) : firstWhere(units.length, (n) => units[n].start >= from.start) - 1;
    else if (lines && from) to = onNextLine(Math.min(after(from.start), units.length - 1), lines, units.length, (n) => this.#rects(units[n])[0]);
    if (units[to]) this.#reach(units[to], event.shiftKey);
    return to != null;
  }

  #reach(unit, extend) {
    if (!extend || !this.selection) this.#anchor = unit;
    this.#head = unit;
    this.selection = hull(this.#anchor, unit);
    this.onSelect(false);
  }

  #press(event) {
    if (event.button) return;
    if (event.shiftKey && this.selection) event.preventDefault();
    // A drag may end anywhere on the page.
    document.addEventListener("mouseup", (release) => this.adopt() || this.#click(release), { once: true });
  }

  #click({ clientX: x, clientY: y, shiftKey, target }) {
    const word = this.#wordAt(x, y);
    const named = (span) => target.dataset?.label === span.label && span.end === this.#offset(target, 1);
    const holds = (span) => (word ? overlap(span, word) : named(span));
    const span = this.spans.filter(holds).sort((a, b) => a.end - a.start - (b.end - b.start))[0];
    const again = word && this.selection && same(word, this.selection);
    if (word && !again && (shiftKey || this.#open)) {
      this.#reach(word, true);
      this.#open = false;
    } else if (span && !(word && this.selection && same(span, this.selection))) this.select(span);
    else {
      this.select(again ? null : word);
      this.#open = this.byFinger && Boolean(this.selection);
    }
  }

  #wordAt(x, y) {
    const distance = ({ left, right, top, bottom }) => Math.hypot(Math.max(left - x, x - right, 0), Math.max(top - y, y - bottom, 0));
    const caret = document.caretPositionFromPoint?.(x, y) ?? document.caretRangeFromPoint(x, y);
    if (!caret) return null;
    const offset = this.#offset(caret.offsetNode ?? caret.startContainer, caret.offset ?? caret.startOffset);
    // A caret lies between two characters, so either neighbour may be the word that was hit.
    const near = this.#within({ start: offset - 1, end: offset + 1 }, this.words);
    const apart = (word) => Math.min(...this.#rects(word).map(distance));
    return near.filter((word) => apart(word) < 8).sort((a, b) => apart(a) - apart(b))[0] ?? null;
  }

  /** The units that a place touches. */
  #within({ start, end }, units = this.units) {
    const first = firstWhere(units.length, (n) => units[n].end > start);
    return start < end ? units.slice(first, firstWhere(units.length, (n) => units[n].start >= end)) : [];
  }

  #offset(node, offset) {
    const before = new Range();
    before.selectNodeContents(this.element);
    const side = before.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : this.text.length;
    before.setEnd(node, offset);
    return before.toString().length;
  }

  #rects({ start, end }) {
    const [first, last] = [this.nodes.find((part) => part.end > start), this.nodes.find((part) => part.end >= end)];
    const range = new Range();
    range.setStart(first.node, start - first.start);
    range.setEnd(last.node, end - last.start);
    const rects = [...range.getClientRects()];
    return rects.length ? rects : [range.getBoundingClientRect()];
  }

  /** The drawn end of the selection that moves. */
  get cursor() {
    const parts = [...this.element.querySelectorAll(".picked")];
    return this.#head?.start === this.selection?.start ? parts[0] : parts.at(-1);
  }
}
