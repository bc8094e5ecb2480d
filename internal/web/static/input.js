// The keyboard, and the message box.
export function helpComposer() {
  const text = document.getElementById("text");
  if (!text) return;
  const files = document.getElementById("files");
  const attached = document.getElementById("attached");
  const list = () => {
    attached.hidden = files.files.length === 0;
    attached.firstChild.textContent = [...files.files].map((file) => file.name).join(", ");
  };
  const attach = (event, more) => {
    if (more.length === 0) return;
    event.preventDefault();
    const all = new DataTransfer();
    for (const file of [...files.files, ...more]) all.items.add(file);
    files.files = all.files;
    list();
  };
  files.addEventListener("change", list);
  text.form.addEventListener("reset", () => (attached.hidden = true));
  text.addEventListener("paste", (event) => event.clipboardData.getData("text/plain") || attach(event, event.clipboardData.files));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => attach(event, event.dataTransfer.files));
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    if (text.value.trim() || files.files.length > 0) text.form.requestSubmit();
  });
  addEventListener("click", ({ target }) => {
    if (target.matches("[data-fill]")) {
      text.value = target.textContent;
      text.focus();
    } else if (target.matches("[data-detach]")) {
      files.value = "";
      list();
    }
  });
}

export function handleKeys() {
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") return fold();
    const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !document.querySelector("[data-keys]")) return;
    const here = document.querySelector("#queue [aria-current]");
    const control = { j: here?.nextElementSibling, k: here?.previousElementSibling }[event.key]
      ?? document.querySelector(`#chosen [data-key="${CSS.escape(event.key)}"]`);
    if (!control?.checkVisibility()) return;
    event.preventDefault();
    control.focus();
    control.click();
  });
}

function fold() {
  const open = document.querySelector(".menu[open]") ?? document.activeElement.closest("details[open]");
  open?.removeAttribute("open");
  open?.querySelector("summary").focus();
}
