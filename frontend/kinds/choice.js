/** One label out of several: one key answers. */
import { el } from "../dom.js";
import { labelFor, offered, optionButton } from "../options.js";

export const labelsIn = (value) => [value];
export const describe = (value) => value;
export const keys = (question) => offered(question).filter((l) => l.key).map((l) => [l.key, l.name]);

export function create({ question, value, suggestion, change, done }) {
  const labels = offered(question, [value]);
  const buttons = labels.map((label) =>
    optionButton(label, { onPick: () => pick(label), suggested: suggestion?.value === label.name }),
  );

  function show(name) {
    value = name;
    buttons.forEach((button, n) => (button.ariaPressed = labels[n].name === name));
  }

  function pick(label) {
    const takenBack = !question.required && value === label.name;
    show(takenBack ? null : label.name);
    if (takenBack) change();
    else done();
  }

  show(value);
  return {
    element: el("div", { class: "options" }, buttons),
    value: () => value,
    accept: () => show(suggestion.value),
    key(event) {
      const label = labelFor(event, labels);
      if (label) pick(label);
      return Boolean(label);
    },
  };
}
