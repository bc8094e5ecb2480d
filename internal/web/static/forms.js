// Sends forms without leaving the page, so that an error loses nothing that was typed.
import { refresh } from "./live.js";

const sending = new WeakSet();

export function sendForms() {
  if (sessionStorage.saved) {
    delete sessionStorage.saved;
    document.body.append(Object.assign(document.createElement("p"), { className: "saved", role: "status", textContent: "Saved" }));
  }
  addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.matches("[data-plain]")) return;
    event.preventDefault();
    if (sending.has(form)) return;
    sending.add(form);
    form.querySelector(".error")?.remove();
    try {
      if (wouldDrop(form)) complain(form, "This would leave out what you have changed below. Use the button there, or fold that away first.");
      else await send(form, event.submitter);
    } catch {
      complain(form, "The server cannot be reached. Try again in a moment.");
    }
    sending.delete(form);
  });
  addEventListener("input", ({ target }) => target.form?.querySelector(":scope > .error")?.remove());
  addEventListener("click", (event) => {
    for (const menu of document.querySelectorAll(".menu[open]")) {
      if (!menu.contains(event.target) || event.target.closest("[popovertarget]")) menu.open = false;
    }
  });
  // "toggle" does not bubble.
  addEventListener("toggle", ({ target }) => {
    if (target.open && target.contains(document.activeElement) && target.closest(".card, .group")) {
      target.querySelector("textarea, input:not([type=hidden])")?.focus();
    }
  }, true);
}

async function send(form, submitter) {
  const body = new FormData(form, submitter);
  const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { "Remit-Script": "1" } });
  if (!response.ok) {
    const isProblem = response.headers.get("Content-Type") === "application/problem+json";
    complain(form, isProblem ? (await response.json()).detail : await response.text());
    return void refresh();
  }
  const to = new URL(response.headers.get("Location"), location);
  if (to.pathname + to.search !== location.pathname + location.search) return location.assign(to);
  if (!form.matches("[data-stay]")) {
    form.reset();
    sessionStorage.saved = "1";
    return location.reload();
  }
  form.reset();
  form.closest("details")?.removeAttribute("open");
  form.closest(".dialog")?.hidePopover();
  // Not awaited: the form must take the next click as soon as the page shows its next step.
  refresh().then(() => form.id === "message" && document.querySelector("[data-follow]")?.scrollTo(0, 1e9));
}

function complain(form, message) {
  const error = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: message });
  form.append(error);
}

// wouldDrop reports whether a form allows a card as it is, while a change to it stands open and unsent.
function wouldDrop(form) {
  const boxes = form.matches(".allow") ? (form.closest(".card")?.querySelectorAll("details[open] [data-amends]") ?? []) : [];
  return [...boxes].some((box) => box.form !== form && box.value !== box.defaultValue.replace(/\r\n?/g, "\n"));
}
