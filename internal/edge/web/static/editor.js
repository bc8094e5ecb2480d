// The document editor: its toolbar, its preview, and pasted pictures.
const form = document.querySelector("form.editor");
if (form) start(form.elements.text, form.querySelector(".document"), form.querySelector("[type=file]"));

function start(box, preview, picker) {
  // execCommand is the one way to change a text box that keeps its undo history.
  const put = (text) => {
    box.focus();
    document.execCommand(text ? "insertText" : "delete", false, text);
  };
  const selected = () => box.value.slice(box.selectionStart, box.selectionEnd);
  const lineStart = () => (box.selectionStart ? box.value.lastIndexOf("\n", box.selectionStart - 1) + 1 : 0);
  const surround = (before, after, standIn) => {
    box.selectionEnd -= selected().length - selected().trimEnd().length;
    const words = selected() || standIn, from = box.selectionStart + before.length;
    put(before + words + after);
    box.setSelectionRange(from, from + words.length);
  };
  const prefix = (mark) => {
    box.selectionStart = lineStart();
    box.selectionEnd = (box.value + "\n").indexOf("\n", Math.max(box.selectionEnd - 1, box.selectionStart));
    const lines = selected().split("\n"), has = lines.every((line) => line.startsWith(mark));
    put(lines.map((line) => (has ? line.slice(mark.length) : mark + line)).join("\n"));
  };
  const addPictures = async (files) => {
    form.querySelector(".error")?.remove();
    for (const file of files) {
      const answer = await fetch(`/api/v1/records/${form.dataset.record}/pictures`, { method: "POST", body: file }).then((r) => r.json(), () => ({}));
      if (answer.id) put(`![${file.name.replace(/\.\w+$|[[\]\\]/g, "")}](${answer.id})\n`);
      else form.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: `The picture was not added: ${answer.detail ?? "the server cannot be reached"}.` }));
    }
  };

  form.querySelector(".toolbar").addEventListener("click", ({ target }) => {
    const does = target.closest("button")?.dataset ?? {};
    if (does.wrap) surround(does.wrap, does.wrap, "text");
    if (does.line) prefix(does.line);
    if ("link" in does) surround("[", "](https://)", "text");
    if ("picture" in does) picker.click();
  });
  picker.addEventListener("change", () => addPictures([...picker.files]).then(() => (picker.value = "")));
  for (const kind of ["paste", "drop"]) {
    box.addEventListener(kind, (event) => {
      const data = event.clipboardData ?? event.dataTransfer;
      if (!data.files.length || data.getData("text/plain")) return; // office programs copy text with a picture of it
      event.preventDefault();
      addPictures([...data.files]);
    });
  }
  box.addEventListener("keydown", (event) => {
    const button = (event.ctrlKey || event.metaKey) && !event.altKey && form.querySelector(`[data-shortcut="${CSS.escape(event.key)}"]`);
    if (!button) return;
    event.preventDefault();
    button.click();
  });
  box.addEventListener("beforeinput", (event) => {
    const item = event.inputType === "insertLineBreak" && !selected() && box.value.slice(lineStart(), box.selectionStart).match(/^( *)(-|\d+\.) (.*)/);
    if (!item) return;
    event.preventDefault();
    if (item[3]) put(`\n${item[1]}${item[2] === "-" ? "-" : `${parseInt(item[2]) + 1}.`} `);
    else { // an empty item ends the list
      box.selectionStart = lineStart();
      put("\n");
    }
  });

  let timer, asked = 0;
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const mine = ++asked, body = new URLSearchParams({ text: box.value });
      const html = await fetch(`/records/${form.dataset.record}/rendered`, { method: "POST", body }).then((r) => (r.ok ? r.text() : null), () => null);
      if (html !== null && mine === asked) Idiomorph.morph(preview, html, { morphStyle: "innerHTML" });
    }, 200);
  });
  box.addEventListener("scroll", () => {
    preview.scrollTop = (box.scrollTop / Math.max(box.scrollHeight - box.clientHeight, 1)) * (preview.scrollHeight - preview.clientHeight);
  });

  let sent = box.value;
  form.addEventListener("submit", () => (sent = box.value));
  addEventListener("beforeunload", (event) => {
    if (box.value !== box.defaultValue && (box.value !== sent || form.querySelector(".error"))) event.preventDefault();
  });
}
