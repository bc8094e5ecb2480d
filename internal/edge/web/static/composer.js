// The message box: its keys, its attachments, and keeping both until they are sent.
import { complain, keyOf } from "./forms.js";
import { person } from "./person.js";

export function helpComposer() {
  const text = document.getElementById("text");
  if (!text) return;
  const attachments = keepAttachments(text.form);
  keepText(text);
  const attach = (event, more) => {
    if (more.length === 0) return;
    event.preventDefault();
    attachments.add(more);
  };
  text.addEventListener("paste", (event) => {
    if (!event.clipboardData.getData("text/plain")) attach(event, event.clipboardData.files);
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => attach(event, event.dataTransfer.files));
  text.addEventListener("keydown", (event) => {
    const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing;
    if (!sends || matchMedia("(pointer: coarse)").matches) return; // a phone's keyboard has no Shift+Enter
    event.preventDefault();
    if (text.value.trim() || attachments.any()) text.form.requestSubmit();
  });
  addEventListener("click", ({ target }) => {
    if (!target.matches("[data-fill]")) return;
    text.value = target.textContent;
    text.dispatchEvent(new Event("input", { bubbles: true }));
    text.focus();
  });
}

// keepText keeps an unsent message for as long as the tab lives. Its key is kept with it:
// if the page is reloaded while the message is under way, sending it again has no second effect.
function keepText(text) {
  const name = `unsent ${text.form.getAttribute("action")}`;
  const unsent = JSON.parse(sessionStorage.getItem(name));
  const { agent } = text.form.elements; // whom it is for, in a new chat
  if (unsent && !text.value) {
    text.value = unsent.text;
    if (agent && [...agent.options].some((option) => option.value === unsent.agent)) agent.value = unsent.agent;
    keyOf(text.form, unsent.key);
  }
  const keep = () => {
    sessionStorage.removeItem(name);
    if (!text.value) return;
    try {
      sessionStorage.setItem(name, JSON.stringify({ text: text.value, agent: agent?.value, key: keyOf(text.form) }));
    } catch {
      // It is longer than the browser stores, and still in its box.
    }
  };
  text.addEventListener("input", keep);
  agent?.addEventListener("change", keep);
  text.form.addEventListener("htmx:before:request", keep);
  text.form.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
    if (!ctx.hx?.redirect) keep();
  });
  text.form.addEventListener("sent", ({ detail }) => {
    if (detail.leaving) sessionStorage.removeItem(name);
    else keep();
  });
}

// keepAttachments collects files, where the file field alone would replace them with each choice.
// They lie in the page's entry in the browser's history, which outlasts a reload and can hold files.
function keepAttachments(form) {
  const field = document.getElementById("files");
  const list = document.getElementById("attached");
  let files = [];
  let underWay = [];
  const set = (chosen) => {
    files = chosen;
    const all = new DataTransfer();
    for (const file of files) all.items.add(file);
    field.files = all.files;
    list.hidden = files.length === 0;
    list.firstChild.textContent = files.map((file) => file.name).join(", ");
    history.replaceState({ files, person }, "");
  };
  const same = (a, b) => a.name === b.name && a.size === b.size && a.lastModified === b.lastModified;
  const add = (more) => set([...files, ...[...more].filter((file) => !files.some((other) => same(file, other)))]);

  field.addEventListener("change", () => add(field.files));
  list.querySelector("[data-detach]").addEventListener("click", () => set([]));
  form.addEventListener("htmx:before:request", () => (underWay = files));
  form.addEventListener("sent", ({ detail }) => {
    if (detail.leaving) history.replaceState(null, ""); // the form stays as it was sent, so a second Enter repeats it
    else set(files.filter((file) => !underWay.includes(file)));
  });
  const kept = history.state?.person === person ? history.state.files : [];
  for (const file of kept) {
    add([file]);
    file.slice(0, 1).arrayBuffer().catch(() => {
      set(files.filter((other) => other !== file));
      complain(form, `“${file.name}” can no longer be read. Attach it again.`);
    });
  }
  return { add, any: () => files.length > 0 };
}
