/** Places in an item's text, for the widgets that draw the text themselves. */

/**
 * The API counts code points, and JavaScript counts UTF-16 units: an emoji is one and two.
 * `toUnits` and `toPoints` convert a {start, end, …} between them.
 */
export function offsets(text) {
  if (!/[\u{10000}-\u{10ffff}]/u.test(text)) return { toUnits: (place) => ({ ...place }), toPoints: (place) => ({ ...place }) };
  const unitAt = [0];
  for (const point of text) unitAt.push(unitAt.at(-1) + point.length);
  const pointAt = (unit) => firstWhere(unitAt.length, (n) => unitAt[n] >= unit);
  return {
    toUnits: (place) => ({ ...place, start: unitAt[place.start], end: unitAt[place.end] }),
    toPoints: (place) => ({ ...place, start: pointAt(place.start), end: pointAt(place.end) }),
  };
}

/** The first n below `count` from which on `holds(n)`, or else `count`. */
export function firstWhere(count, holds) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The text's words or graphemes without the spaces, in UTF-16 units, also split at `cuts`.
 * It goes by `blocks`, as the time of some browsers' segmenter grows with the square of the length.
 */
export function pieces(text, blocks, granularity, cuts = []) {
  const segmenter = new Intl.Segmenter("en", { granularity });
  const starts = blocks.flatMap(({ start, end }) => Array.from(segmenter.segment(text.slice(start, end)), ({ index }) => start + index));
  // Firefox alone takes "ended.Then" or "Seoul에서" for one word.
  for (const { index, 0: found } of text.matchAll(/[.．](?=\p{L})|\p{sc=Hang}+\p{M}*/gu)) starts.push(index, index + found.length);
  const edges = [...new Set([...starts, ...cuts, text.length])].sort((a, b) => a - b);
  const all = edges.slice(1).map((end, n) => ({ start: edges[n], end }));
  return all.filter(({ start, end }) => /[^\s\u200b\u200e\u200f]/.test(text.slice(start, end)));
}

/** 1 if an arrow key leads on in reading order, -1 if back, and 0 for any other key. */
export function sideways(event, element) {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key] ?? 0;
  return getComputedStyle(element).direction === "rtl" ? -step : step;
}

/** Of `count` boxes in reading order, the nearest to box `from` on the line below (1) or above (-1). */
export function onNextLine(from, step, count, rectOf) {
  const here = rectOf(from);
  const beyond = (rect, line) => (step > 0 ? rect.top - line.top : line.top - rect.top) > line.height / 2;
  let [best, line, gap] = [null, null, Infinity];
  for (let n = from + step; n >= 0 && n < count; n += step) {
    const rect = rectOf(n);
    if (line && beyond(rect, line)) break;
    if (!beyond(rect, here)) continue;
    line ??= rect;
    const apart = Math.abs(rect.left + rect.right - here.left - here.right);
    if (apart < gap) [best, gap] = [n, apart];
  }
  return best;
}

/** A range over a place, among text nodes in order that are given as {start, end, node}. */
export function rangeOver(nodes, { start, end }) {
  const first = nodes[firstWhere(nodes.length, (n) => nodes[n].end > start)];
  const last = nodes[firstWhere(nodes.length, (n) => nodes[n].end >= end)];
  const range = new Range();
  range.setStart(first.node, Math.max(start - first.start, 0));
  range.setEnd(last.node, Math.max(end - last.start, 0));
  return range;
}

/** The part of the window that the bars above and the labels below leave to the text in `element`. */
export function readingArea(element) {
  const sheet = element.closest(".sheet");
  const height = (bar) => (bar && getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0);
  const labels = element.closest(".question")?.querySelector(".palette");
  return {
    top: height(document.getElementById("bar")) + height(sheet?.querySelector(":scope > .reader")),
    bottom: innerHeight - height(document.querySelector("main > .tools"))
      - Math.max(height(labels), height(sheet?.querySelector(":scope > .question.active"))),
  };
}

/** Scroll until an element or a range in `within` can be read. After a jump it rests near the middle. */
export function bringIntoView(target, within) {
  const [box, area] = [target.getBoundingClientRect(), readingArea(within)];
  const [above, below] = [box.top - area.top - 36, box.bottom - area.bottom + 24];
  const by = above < 0 ? above : Math.min(Math.max(below, 0), above);
  if (by) scrollBy(0, Math.abs(by) > 150 ? box.top - (0.6 * area.top + 0.4 * area.bottom) : by);
}
