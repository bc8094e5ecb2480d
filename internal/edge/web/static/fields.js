// What a form's fields held when the server sent them, and what a person has made of that.

// A field hides the property of its form that has its name, such as "id" or "reset", so those are never read from a
// form directly.
export const nameOf = (form) => `${form.getAttribute("action")} ${form.getAttribute("id") ?? ""}`;
export const reset = (form) => HTMLFormElement.prototype.reset.call(form);

// fieldsOf and storedValues have twins in ui/stale.go.
const fillable = ":is(input:not([type=hidden], [type=file]), textarea, select)[name]";
export const fieldsOf = (form) => [...form.querySelectorAll(fillable)];

export const isBox = (field) => field.matches("[type=checkbox], [type=radio]");

// storedIn returns the values that the server has put into a field.
export function storedIn(field) {
  if (isBox(field)) return field.defaultChecked ? [field.value] : [];
  if (!field.matches("select")) return [field.defaultValue];
  return [...field.querySelectorAll("[selected]")].map((option) => option.getAttribute("value") ?? option.textContent);
}

export function storedValues(form) {
  const values = Object.create(null);
  for (const field of fieldsOf(form)) {
    values[field.name] ??= [];
    values[field.name].push(...storedIn(field));
  }
  return values;
}

export function isChanged(field) {
  if (isBox(field)) return field.checked !== field.defaultChecked;
  if (field.matches("select")) {
    const stored = [...field.options].findLastIndex((option) => option.defaultSelected);
    return field.selectedIndex !== Math.max(stored, 0);
  }
  return field.value !== field.defaultValue.replace(/\r\n?/g, "\n");
}

// A field's place tells it from the others in its form: a box by its value, and any other by its row.
export function placesIn(form) {
  const rows = new Map();
  return new Map(fieldsOf(form).map((field) => {
    if (isBox(field)) return [`${field.name}=${field.value}`, field];
    rows.set(field.name, (rows.get(field.name) ?? 0) + 1);
    return [`${field.name}#${rows.get(field.name)}`, field];
  }));
}

// changesIn returns what a person has typed, ticked or chosen in a form.
export function changesIn(form) {
  return [...placesIn(form)].filter(([, field]) => isChanged(field)).map(([place, field]) => ({
    place, value: field.value, checked: field.checked, stored: storedIn(field), isPassword: field.type === "password",
  }));
}

// putBack enters those changes again, as if by hand. It returns the fields that it found.
export function putBack(form, changes) {
  if (changes.length === 0) return [];
  const places = placesIn(form);
  return changes.flatMap((change) => {
    const field = places.get(change.place);
    if (!field) return [];
    if (isBox(field)) field.checked = change.checked;
    else field.value = change.value;
    for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
    return [{ field, change }];
  });
}
