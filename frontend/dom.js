/** Make an element. Strings among the children become text, never markup. */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const byId = (id) => document.getElementById(id);

/** What the view put in the page with `json_script`. */
export const pageData = (id) => JSON.parse(byId(id).textContent);

/** Whether a key press is someone typing in a field, and so no shortcut. */
export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");
