// Edits a table's cells in place, and helps with the other forms of records.
import { refresh } from "./live.js";

const editor = document.getElementById("cell-editor");
let open; // the cell under the editor, as it was when that opened
// Keys never wait for the server. Edits are sent in turn, and stay here by their cell until the page shows them, or are given up.
const unsaved = new Map();
let sending = Promise.resolve();

const cellAt = (row, column) => document.getElementById(row)?.cells[column];
const shownVersion = () => document.querySelector(".grid")?.dataset.base;
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

function edit(cell) {
  const input = document.getElementById("cell-inputs").children[cell.cellIndex - 1].cloneNode(true);
  const row = cell.parentElement.id, column = cell.cellIndex, key = `${row} ${column}`, earlier = unsaved.get(key);
  input.value = earlier?.input.value ?? cell.dataset.value;
  open = { key, row, column, earlier, base: shownVersion(), value: input.value, input };
  editor.replaceChildren(input);
  editor.hidden = false;
  place();
  input.focus();
  input.select?.();
}

function place() {
  const cell = open && cellAt(open.row, open.column);
  if (!cell) return;
  const box = cell.getBoundingClientRect(), frame = editor.offsetParent, around = frame.getBoundingClientRect();
  const width = Math.min(Math.max(box.width, 170), frame.clientWidth), left = Math.min(box.left - around.left - frame.clientLeft, frame.clientWidth - width);
  Object.assign(editor.style, { top: `${box.top - around.top + frame.scrollTop}px`, left: `${Math.max(left, 0)}px`, width: `${width}px` });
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
  const response = await fetch(editor.getAttribute("action"), { method: "POST", body, headers: { "Remit-Script": "1" } }).catch(() => null);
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
  const base = shownVersion(), button = (textContent, onclick) => element("button", { textContent, onclick });
  const again = () => queue({ ...change, ...(status === 409 && { base, earlier: null }) });
  change.notice = element("div", { className: "row" });
  change.notice.append(
    element("p", { className: "error", textContent: `“${change.input.value}” is not saved. ${why}` }),
    button(status === 409 ? "Save mine over theirs" : "Try again", again),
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
    const cell = cellAt(row, column), invalid = notice ? "true" : null;
    if (cell && cell.dataset.unsaved !== input.value) cell.dataset.unsaved = input.value;
    if (cell && cell.ariaInvalid !== invalid) cell.ariaInvalid = invalid;
  }
}

function step(cell, down, right) {
  const next = cell?.closest("table").rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right];
  (next?.matches("[data-value]") ? next : cell)?.focus();
}

if (editor) {
  const arrows = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  addEventListener("scroll", place, true);
  addEventListener("resize", place);
  addEventListener("beforeunload", (event) => [...unsaved.values()].some((change) => !change.saved) && event.preventDefault());
  new MutationObserver(paint).observe(document.getElementById("content"), { subtree: true, childList: true, attributeFilter: ["data-unsaved"] });
  addEventListener("click", ({ target }) => {
    const cell = target.closest("td[data-value]");
    if (cell && save()) edit(cell);
  });
  addEventListener("keydown", (event) => {
    if (!event.target.matches("td[data-value]") || event.ctrlKey || event.metaKey || open) return;
    if (arrows[event.key]) step(event.target, ...arrows[event.key]);
    else if (event.key === "Enter" || event.key === " ") edit(event.target);
    else return void (event.key.length === 1 && edit(event.target)); // the browser types the key into the editor
    event.preventDefault();
  });
  editor.addEventListener("submit", (event) => event.preventDefault());
  editor.addEventListener("focusout", () => open && document.hasFocus() && save());
  editor.addEventListener("keydown", (event) => {
    const move = { Escape: [0, 0], Tab: [0, event.shiftKey ? -1 : 1], Enter: !event.shiftKey && [1, 0] }[event.key];
    if (!move || !open || event.isComposing) return;
    event.preventDefault();
    const { row, column } = open;
    if (event.key === "Escape") close();
    if (save()) step(cellAt(row, column), ...move);
  });
}

const renumber = (list) => list.querySelectorAll("[name=remove]").forEach((box, i) => (box.value = i));

addEventListener("input", ({ target }) => {
  // A plan holds only for the form as it was sent.
  if (target.closest(".column-edits, [data-replan]")) document.querySelector("button[name=digest]")?.setAttribute("disabled", "");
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
