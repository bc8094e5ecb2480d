// The keyboard, and closing menus.
export function handleKeys() {
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") return fold();
    const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (typing || modified || event.repeat || !document.querySelector("[data-keys]")) return;
    const here = document.querySelector("#queue [aria-current]");
    const control = { j: here?.nextElementSibling, k: here?.previousElementSibling }[event.key]
      ?? document.querySelector(`#chosen [data-key="${CSS.escape(event.key)}"]`);
    if (!control?.checkVisibility()) return;
    event.preventDefault();
    control.focus();
    control.click();
  });
}

export function closeMenus() {
  addEventListener("click", (event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.contains(event.target) || event.target.closest("[popovertarget]")) menu.open = false;
    }
  });
}

function fold() {
  const open = document.querySelector(".menu[open]") ?? document.activeElement.closest("details[open]");
  open?.removeAttribute("open");
  open?.querySelector("summary").focus();
}
