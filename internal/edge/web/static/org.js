// A browser has a clipboard only on HTTPS and on this machine. Elsewhere, a click selects the text.
export function offerCopy() {
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.hidden = !navigator.clipboard;
    button.onclick = async () => {
      const copied = navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = await copied.then(() => "Copied", () => "Select the text to copy it");
    };
  }
}

// A day in a filter is the reader's own, as the times beside the entries are.
export function tellZone() {
  for (const field of document.querySelectorAll("[data-zone]")) {
    field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
}
