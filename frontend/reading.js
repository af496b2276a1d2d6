/** Places in an item's text, for the widgets that draw the text themselves. */

/**
 * The API counts code points, and JavaScript counts UTF-16 units: an emoji is one and two.
 * `toUnits` and `toPoints` convert a {start, end, …} between them.
 */
export function offsets(text) {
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

/** The text's words or graphemes without the spaces, in UTF-16 units, also split at `cuts`. */
export function pieces(text, granularity, cuts = []) {
  const starts = Array.from(new Intl.Segmenter("en", { granularity }).segment(text), ({ index }) => index);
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

/** Scroll until `element` is in view and clear of the palette, which sticks to the window's foot. */
export function bringIntoView(element, palette) {
  element.style.scrollMargin = `3rem 0 ${palette.offsetHeight + 40}px`;
  element.scrollIntoView({ block: "nearest" });
}
