// Mark each correction, and offer Import only while the page shows what would be imported.
const form = document.getElementById("preview");
const [update, confirm] = ["update", "import"].map((id) => document.getElementById(id));

/** @param {HTMLInputElement & Partial<Pick<HTMLSelectElement, "options" | "selectedOptions">>} field */
function isChanged(field) {
  if (field.options) return !field.selectedOptions[0].defaultSelected;
  return field.value !== field.defaultValue;
}

form.addEventListener("input", ({ target }) => {
  target.classList.toggle("changed", isChanged(target));
  if (!confirm) return;
  confirm.hidden = Boolean(form.querySelector(".changed"));
  update.classList.toggle("primary", confirm.hidden);
});
