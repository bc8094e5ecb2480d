// A card has several forms. Deciding it with one of them must not drop what was entered in another.
import { fieldsOf, isChanged } from "./fields.js";
import { complain } from "./forms.js";

export function guardCards() {
  addEventListener("htmx:config:request", beforeDeciding);
  addEventListener("reset", ({ target }) => {
    if (target.matches(".card form")) target.querySelector(":scope > .error")?.remove();
  });
  // "toggle" does not bubble.
  addEventListener("toggle", ({ target }) => {
    if (target.open && target.contains(document.activeElement) && target.closest(".card, .group")) {
      target.querySelector("textarea, input:not([type=hidden])")?.focus();
    }
  }, true);
}

// beforeDeciding holds a decision back that would drop something, and otherwise adds to it what is set on its cards.
function beforeDeciding(event) {
  const { sourceElement: form, request } = event.detail.ctx;
  const { body, submitter } = request;
  const { decides } = form.dataset;
  if (!decides) return;

  const cards = decidedBy(form, body);
  // Raising the level from a card also lets the calls behind it run.
  const released = body.has("raise") ? [...document.querySelectorAll(".card")] : cards;
  const dropsEdit = decides === "allow" && holdsEdit(form, released);
  if (dropsEdit || sendsInstructionFirst(form, submitter, cards)) {
    event.preventDefault();
    return;
  }

  for (const card of cards) {
    const own = card.querySelector(`.answers form.${decides}`);
    if (!own || own === form) continue;
    for (const [name, value] of new FormData(own)) body.append(`${card.dataset.card}.${name}`, value);
  }
}

function decidedBy(form, body) {
  const ids = new Set(body.getAll("card").map((seen) => seen.split(" ")[0]));
  return [...document.querySelectorAll(".card")].filter((card) => card.contains(form) || ids.has(card.dataset.card));
}

// holdsEdit shows an edit that has not been saved, folded away or not. What it would run has not been judged, so the
// person must choose.
function holdsEdit(form, cards) {
  const boxes = cards.flatMap((card) => [...card.querySelectorAll("[data-amends]")]);
  const box = boxes.find((box) => box.form !== form && isChanged(box));
  if (!box) return false;
  form.closest(".dialog")?.hidePopover();
  box.closest("details").open = true;
  box.focus();
  complain(box.form, "Nothing was decided, since that would leave out what you have changed here. Send your change, or discard it.");
  return true;
}

// sendsInstructionFirst sends an instruction that was typed on a card, and then the decision, so that the agent reads
// it before it goes on.
function sendsInstructionFirst(form, submitter, cards) {
  const instruction = cards
    .map((card) => card.querySelector("form.instruction"))
    .find((other) => other && fieldsOf(other)[0].value.trim());
  if (!instruction) return false;

  // The decision follows only if the form is still the one that the person sent.
  const content = () => `${form.getAttribute("action")} ${new URLSearchParams(new FormData(form))} ${submitter?.isConnected}`;
  const meant = content();
  const decide = () => {
    if (form.isConnected && content() === meant) form.requestSubmit(submitter);
  };
  const waiting = new AbortController();
  instruction.addEventListener("sent", decide, { signal: waiting.signal });
  instruction.addEventListener("htmx:finally:request", () => waiting.abort(), { signal: waiting.signal });
  instruction.closest("details").open = true; // a refusal shows there
  instruction.requestSubmit();
  return true;
}
