/** Label buttons, as the widgets of several kinds show them. */
import { el, isTyping } from "./dom.js";

/** The labels on offer. A retired one stays only where an earlier answer holds it. */
export const offered = (question, held = []) =>
  question.labels.filter((label) => !label.retired || held.includes(label.name));

export function optionButton(label, { onPick, suggested }) {
  return el(
    "button",
    {
      type: "button",
      class: `option hue-${label.colour}`,
      "aria-pressed": "false",
      "aria-keyshortcuts": label.key || null,
      onclick: onPick,
      // A click must not take the focus, or Enter would press this button again.
      onmousedown: (event) => event.preventDefault(),
    },
    label.key && el("kbd", { "aria-hidden": "true" }, label.key),
    el(
      "span",
      { dir: "auto" },
      label.name,
      suggested && el("span", { class: "badge warn" }, "suggested"),
      label.definition && el("small", {}, label.definition),
    ),
  );
}

/** The label whose key was pressed. A key held down must not run through several items. */
export function labelFor(event, labels) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return null;
  return labels.find((label) => label.key === event.key.toLowerCase());
}
