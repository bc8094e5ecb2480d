// Tells the server what a form showed, and shows the conflict if that has changed since. ui/stale.go is the other side.
import { changesIn, fieldsOf, isBox, placesIn, putBack, reset, storedIn, storedValues } from "./fields.js";

const atFirst = new WeakMap(); // what each form showed, before any script added or moved its rows
const seen = new WeakMap(); // the server's digest of what a form would show after its last refusal

// A form is left out if it never shows anything stored (data-blank), or if it names the version that it shows.
function editsStored(form) {
  const versioned = "[type=hidden]:is([name=digest], [name=revision], [name=base])";
  return !form.matches("[data-blank]") && !form.querySelector(versioned) && fieldsOf(form).length > 0;
}

// noteShown is called once, before anything changes the forms. A live part is read when it is sent, since updates
// keep it current.
export function noteShown(form) {
  if (editsStored(form) && !form.closest("[data-live], [data-list]")) atFirst.set(form, storedValues(form));
}

export function addShown(form, body) {
  if (!editsStored(form)) return;
  body.set("_shown", JSON.stringify({
    page: location.pathname + location.search,
    action: form.getAttribute("action"),
    id: form.getAttribute("id") ?? "",
    values: atFirst.get(form) ?? storedValues(form),
    seen: seen.get(form),
  }));
}

export const noteSeen = (form, response) => seen.set(form, response.headers.get("Remit-Seen") ?? "");

// catchUp brings a refused form up to date, keeps what the person has changed in it, and returns what to tell them.
export function catchUp(form, html) {
  const fresh = new DOMParser().parseFromString(html, "text/html").querySelector("form");
  const mine = changesIn(form);
  const before = placesIn(form);
  const now = placesIn(fresh);
  const start = "Nothing was saved, because this was changed after you opened the page.";
  if (atFirst.has(form)) atFirst.set(form, storedValues(fresh));

  // Rows have no names of their own. If theirs have moved, what was typed into one would land in another.
  const inRows = ({ place }) => {
    if (!/#\d+$/.test(place)) return false; // a box is known by its value
    const secondRow = place.replace(/#\d+$/, "#2");
    return before.has(secondRow) || now.has(secondRow);
  };
  if (mine.some(inRows)) {
    return `${start} Reload to see how it stands, or send this again to replace that with what you see here.`;
  }

  const news = [];
  for (const [place, field] of now) {
    const was = before.has(place) ? storedIn(before.get(place)) : [];
    const unchanged = was.join() === storedIn(field).join();
    const notChosen = field.type === "radio" && !field.checked;
    if (unchanged || notChosen) continue;
    const holdsMine = !isBox(field) && mine.some((change) => change.place === place);
    const yours = holdsMine ? ", and the field still holds yours" : "";
    news.push(`“${labelOf(field)}” is now ${wordsFor(field)}${yours}.`);
  }
  const callbacks = { beforeAttributeUpdated: (name) => name !== "open" };
  Idiomorph.morph(form, [...fresh.childNodes], { morphStyle: "innerHTML", callbacks });
  reset(form);
  putBack(form, mine);
  return `${start} ${news.join(" ")} What you entered is kept. Check the form, and send it again.`;
}

function labelOf(field) {
  const label = field.closest("label")?.cloneNode(true);
  for (const part of label?.querySelectorAll("small, select, textarea, datalist") ?? []) part.remove();
  return label?.textContent.trim().replace(/\s+/g, " ") || field.ariaLabel || field.name;
}

function wordsFor(field) {
  if (isBox(field)) return field.checked ? "on" : "off";
  const words = field.matches("select") ? field.selectedOptions[0]?.textContent : field.value;
  if (!words) return "empty";
  return words.length > 300 ? `“${words.slice(0, 300)}…”` : `“${words}”`;
}
