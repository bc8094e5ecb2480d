// The document editor: its toolbar, its preview, and pasted pictures.
const form = document.querySelector("form.editor");
const box = form?.elements.text;
if (form) {
  useToolbar();
  acceptPictures();
  continueLists();
  keepPreview();
  warnBeforeLeaving();
}

// execCommand is the one way to change a text box that keeps its undo history.
function put(text) {
  box.focus();
  document.execCommand(text ? "insertText" : "delete", false, text);
}

function selected() {
  return box.value.slice(box.selectionStart, box.selectionEnd);
}

function lineStart() {
  return box.selectionStart ? box.value.lastIndexOf("\n", box.selectionStart - 1) + 1 : 0;
}

// surround puts marks around the selected words, or around a stand-in, and selects those.
function surround(before, after) {
  box.selectionEnd -= selected().length - selected().trimEnd().length;
  const words = selected() || "text";
  const from = box.selectionStart + before.length;
  put(before + words + after);
  box.setSelectionRange(from, from + words.length);
}

// togglePrefix starts each selected line with a mark or, if all have it, takes it away.
function togglePrefix(mark) {
  box.selectionStart = lineStart();
  box.selectionEnd = (box.value + "\n").indexOf("\n", Math.max(box.selectionEnd - 1, box.selectionStart));
  const lines = selected().split("\n");
  const allHaveIt = lines.every((line) => line.startsWith(mark));
  put(lines.map((line) => (allHaveIt ? line.slice(mark.length) : mark + line)).join("\n"));
}

function useToolbar() {
  form.querySelector(".toolbar").addEventListener("click", ({ target }) => {
    const does = target.closest("button")?.dataset ?? {};
    if (does.wrap) surround(does.wrap, does.wrap);
    if (does.line) togglePrefix(does.line);
    if ("link" in does) surround("[", "](https://)");
    if ("picture" in does) form.querySelector("[type=file]").click();
  });
  box.addEventListener("keydown", (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
    const button = isShortcut && form.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
}

function acceptPictures() {
  const picker = form.querySelector("[type=file]");
  picker.addEventListener("change", async () => {
    await addPictures([...picker.files]);
    picker.value = "";
  });
  for (const kind of ["paste", "drop"]) {
    box.addEventListener(kind, (event) => {
      const data = event.clipboardData ?? event.dataTransfer;
      if (!data.files.length || data.getData("text/plain")) return; // office programs copy text with a picture of it
      event.preventDefault();
      addPictures([...data.files]);
    });
  }
}

async function addPictures(files) {
  form.querySelector(".error")?.remove();
  for (const file of files) {
    const answer = await fetch(`/api/v1/records/${form.dataset.record}/pictures`, { method: "POST", body: file })
      .then((response) => response.json(), () => ({}));
    if (answer.id) {
      const label = file.name.replace(/\.\w+$|[[\]\\]/g, ""); // without its ending, and what Markdown would read
      put(`![${label}](${answer.id})\n`);
    } else {
      const textContent = `The picture was not added: ${answer.detail ?? "the server cannot be reached"}.`;
      form.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent }));
    }
  }
}

// continueLists starts the next item after Enter. An empty item ends the list.
function continueLists() {
  box.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak" || selected()) return;
    const item = box.value.slice(lineStart(), box.selectionStart).match(/^( *)(-|\d+\.) (.*)/);
    if (!item) return;
    event.preventDefault();
    const [, indent, mark, words] = item;
    if (words) {
      const next = mark === "-" ? "-" : `${parseInt(mark) + 1}.`;
      put(`\n${indent}${next} `);
    } else {
      box.selectionStart = lineStart();
      put("\n");
    }
  });
}

// keepPreview has the server render the text after each pause in typing, and scrolls the preview along.
function keepPreview() {
  const preview = form.querySelector(".document");
  let timer;
  let asked = 0;
  const render = async () => {
    const mine = ++asked;
    const body = new URLSearchParams({ text: box.value });
    const html = await fetch(`/records/${form.dataset.record}/rendered`, { method: "POST", body })
      .then((response) => (response.ok ? response.text() : null), () => null);
    if (html !== null && mine === asked) Idiomorph.morph(preview, html, { morphStyle: "innerHTML" });
  };
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(render, 200);
  });
  box.addEventListener("scroll", () => {
    const share = box.scrollTop / Math.max(box.scrollHeight - box.clientHeight, 1);
    preview.scrollTop = share * (preview.scrollHeight - preview.clientHeight);
  });
}

function warnBeforeLeaving() {
  let sent = box.value;
  form.addEventListener("submit", () => (sent = box.value));
  addEventListener("beforeunload", (event) => {
    const isSaved = box.value === sent && !form.querySelector(".error");
    if (box.value !== box.defaultValue && !isSaved) event.preventDefault();
  });
}
