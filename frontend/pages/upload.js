/** Sends a file as soon as it is chosen or dropped, unless it is past the limit. */
import { showError } from "../forms.js";

const box = document.querySelector(".drop");
const field = box.querySelector("input");

field.addEventListener("dragenter", () => box.classList.add("over"));
for (const name of ["dragleave", "drop"]) field.addEventListener(name, () => box.classList.remove("over"));

field.addEventListener("change", () => {
  const [file] = field.files;
  if (file?.size > field.dataset.largest) showError(field.form, new Error(field.dataset.tooLarge));
  else if (file) field.form.requestSubmit();
  field.value = ""; // so that the same file, once mended, can be chosen again
});
