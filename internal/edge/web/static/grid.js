// Edits a table's cells in place, and helps with the other forms of records.
import { refresh } from "./live.js";

const editor = document.getElementById("cell-editor");
let open; // the cell under the editor, as it was when that opened
// Keys never wait for the server. Edits are sent in turn, and stay here by their cell until the page shows them, or
// are given up.
const unsaved = new Map();
let sending = Promise.resolve();

const cellAt = (row, column) => document.getElementById(row)?.cells[column];
const shownVersion = () => document.querySelector(".grid")?.dataset.base;
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function edit(cell) {
  const input = document.getElementById("cell-inputs").children[cell.cellIndex - 1].cloneNode(true);
  const row = cell.parentElement.id;
  const column = cell.cellIndex;
  const key = `${row} ${column}`;
  const earlier = unsaved.get(key);
  input.value = earlier?.input.value ?? cell.dataset.value;
  open = { key, row, column, earlier, base: shownVersion(), value: input.value, input };
  editor.replaceChildren(input);
  editor.hidden = false;
  place();
  input.focus();
  input.select?.();
}

// place lays the editor over its cell, and keeps it on the screen.
function place() {
  const cell = open && cellAt(open.row, open.column);
  if (!cell) return;
  const frame = editor.offsetParent;
  const box = cell.getBoundingClientRect();
  const around = frame.getBoundingClientRect();
  const width = Math.min(Math.max(box.width, 170), frame.clientWidth);
  const left = Math.min(box.left - around.left - frame.clientLeft, frame.clientWidth - width);
  editor.style.top = `${box.top - around.top + frame.scrollTop}px`;
  editor.style.left = `${Math.max(left, 0)}px`;
  editor.style.width = `${width}px`;
}

function close() {
  open = null;
  editor.hidden = true;
}

// save reports whether the editor has closed.
function save() {
  if (!open) return true;
  if (!open.input.reportValidity()) return false; // half a date reads as none
  const change = open;
  close();
  if (change.input.value !== change.value) queue(change);
  return true;
}

function queue(change) {
  unsaved.get(change.key)?.notice?.remove();
  unsaved.set(change.key, change);
  change.notice = null;
  paint();
  sending = sending.then(() => send(change));
}

async function send(change) {
  const { row, input, earlier } = change;
  if (earlier) change.base = earlier.base; // one's own edit is no conflict
  const body = new URLSearchParams({ row: row.slice("row-".length), base: change.base, [input.name]: input.value });
  const options = { method: "POST", body, headers: { "Remit-Script": "1" } };
  const response = await fetch(editor.getAttribute("action"), options).catch(() => null);
  if (response?.ok) {
    change.base = response.headers.get("Remit-Version");
    change.saved = true;
    refresh().then(() => forget(change));
    return;
  }
  const why = (await response?.text().catch(() => null)) ?? "The server cannot be reached.";
  if (response?.status === 409) await refresh();
  if (unsaved.get(change.key) === change) refuse(change, why, response?.status);
}

// refuse says why an edit was not saved. It leaves the focus alone, since the person may be typing elsewhere.
function refuse(change, why, status) {
  const isConflict = status === 409;
  const base = shownVersion();
  const again = () => queue(isConflict ? { ...change, base, earlier: null } : { ...change });
  const button = (textContent, onclick) => element("button", { textContent, onclick });
  change.notice = element("div", { className: "row" });
  change.notice.append(
    element("p", { className: "error", textContent: `“${change.input.value}” is not saved. ${why}` }),
    button(isConflict ? "Save mine over theirs" : "Try again", again),
    button("Discard mine", () => forget(change)),
  );
  document.getElementById("cell-refusals").append(change.notice);
  paint();
}

function forget(change) {
  if (unsaved.get(change.key) !== change) return;
  unsaved.delete(change.key);
  change.notice?.remove();
  for (const name of ["data-unsaved", "aria-invalid"]) cellAt(change.row, change.column)?.removeAttribute(name);
}

// paint shows in their cells the edits that the page does not hold yet.
function paint() {
  for (const { row, column, input, notice } of unsaved.values()) {
    const cell = cellAt(row, column);
    if (!cell) continue;
    // Only a real change is written, since each one has the observer call this again.
    const invalid = notice ? "true" : null;
    if (cell.dataset.unsaved !== input.value) cell.dataset.unsaved = input.value;
    if (cell.ariaInvalid !== invalid) cell.ariaInvalid = invalid;
  }
}

function step(cell, down, right) {
  const next = cell?.closest("table").rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right];
  (next?.matches("[data-value]") ? next : cell)?.focus();
}

const arrows = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function keyOnCell(event) {
  if (!event.target.matches("td[data-value]") || event.ctrlKey || event.metaKey || open) return;
  if (arrows[event.key]) {
    event.preventDefault();
    step(event.target, ...arrows[event.key]);
  } else if (event.key === "Enter" || event.key === " ") {
    event.preventDefault();
    edit(event.target);
  } else if (event.key.length === 1) {
    edit(event.target); // the browser then types the key into the editor
  }
}

// moveAfter returns the rows and columns that a key moves on by as it ends an edit, or null if it ends none.
function moveAfter({ key, shiftKey }) {
  if (key === "Escape") return [0, 0];
  if (key === "Tab") return [0, shiftKey ? -1 : 1];
  if (key === "Enter" && !shiftKey) return [1, 0];
  return null;
}

function keyInEditor(event) {
  const move = moveAfter(event);
  if (!move || !open || event.isComposing) return;
  event.preventDefault();
  const { row, column } = open;
  if (event.key === "Escape") close();
  if (save()) step(cellAt(row, column), ...move);
}

if (editor) {
  addEventListener("scroll", place, true);
  addEventListener("resize", place);
  addEventListener("beforeunload", (event) => {
    if ([...unsaved.values()].some((change) => !change.saved)) event.preventDefault();
  });
  const watched = { subtree: true, childList: true, attributeFilter: ["data-unsaved"] };
  new MutationObserver(paint).observe(document.getElementById("content"), watched);
  addEventListener("click", ({ target }) => {
    const cell = target.closest("td[data-value]");
    if (cell && save()) edit(cell);
  });
  addEventListener("keydown", keyOnCell);
  editor.addEventListener("keydown", keyInEditor);
  editor.addEventListener("submit", (event) => event.preventDefault());
  editor.addEventListener("focusout", () => {
    if (open && document.hasFocus()) save();
  });
}

const renumber = (list) => list.querySelectorAll("[name=remove]").forEach((box, i) => (box.value = i));

addEventListener("input", ({ target }) => {
  // A plan holds only for the form as it was sent.
  if (target.closest(".column-edits, [data-replan]")) {
    document.querySelector("button[name=digest]")?.setAttribute("disabled", "");
  }
  const last = target.closest(".column-edit:last-child");
  if (last && target.name === "name") {
    const blank = last.cloneNode(true);
    blank.querySelector("[name=name]").value = blank.querySelector("[name=choices]").value = "";
    last.after(blank);
    renumber(last.parentElement);
  }
});

addEventListener("click", ({ target }) => {
  if (target.matches("[data-up]")) {
    const column = target.parentElement;
    column.after(column.previousElementSibling);
    renumber(column.parentElement);
    column.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (target.matches("[data-copy-link]")) {
    target.previousElementSibling.select();
    if (document.execCommand("copy")) target.textContent = "Copied";
  }
});
