/** Keeps the choice of a project to copy in step with the cards around it. */
import { byId } from "../dom.js";

const [copy, source] = [byId("copy"), byId("copy-from")];

copy?.form.addEventListener("change", ({ target }) => {
  if (target === source) copy.checked = true;
  if (!copy.checked) source.value = "";
  source.required = copy.checked;
});
