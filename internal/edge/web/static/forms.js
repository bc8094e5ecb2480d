// Has htmx send every form that posts, so that an error loses nothing that was typed. ui/site.go is the other side.
//
//   data-stay    on a form or around it: the page is updated in place, and not loaded again. With the value "saved",
//                it says so.
//   data-quiet   the page is loaded again without the word "Saved".
//   data-blank   the form never shows anything stored, so it cannot be out of date.
//   data-once    on a secret: going back to its page does not show it.
import { changesIn, fieldsOf, isBox, nameOf, putBack, reset } from "./fields.js";
import { addShown, catchUp, noteSeen, noteShown } from "./stale.js";

const posts = (form) => form.matches("form[method=post]");

// The server acts once on a key and its content. A form keeps its key until the person has seen what came of it.
const keys = new WeakMap();
// The forms that stay on the page after their answer, until it shows their effect. Typing in one begins its next use.
const answered = new WeakSet();
let finished; // the form that has been saved, while the browser leaves its page
// crypto.randomUUID is missing on plain http.
const newKey = () => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");

export function keyOf(form, kept) {
  if (kept || !keys.has(form)) keys.set(form, kept ?? newKey());
  return keys.get(form);
}

function dropKey(form) {
  keys.delete(form);
  answered.delete(form);
}

// sendForms takes the function that updates the page in place.
export function sendForms(refresh) {
  // Forms come and go with live updates, so each is handed to htmx as it is sent.
  addEventListener("submit", ({ target: form }) => {
    if (!posts(form) || form.matches("#cell-editor")) return; // grid.js saves cells one by one
    form.setAttribute("hx-boost", "true");
    form.setAttribute("hx-swap", "none");
    form.setAttribute("hx-sync", "drop");
    htmx.process(form);
  }, true);
  addEventListener("htmx:config:request", ({ detail: { ctx } }) => prepare(ctx));
  addEventListener("htmx:after:request", (event) => {
    event.preventDefault(); // there is nothing to swap
    const { ctx } = event.detail;
    if (ctx.hx.redirect) succeed(ctx, refresh);
    else fail(ctx, refresh);
  });
  addEventListener("htmx:error", ({ detail: { ctx } }) => {
    if (ctx) complain(ctx.sourceElement, "The server cannot be reached. Try again in a moment.");
  });

  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.detail > 1 && button?.type === "submit" && button.form) event.preventDefault(); // a double click is one
  }, true);
  addEventListener("input", ({ target: { form, type } }) => {
    form?.querySelector(":scope > .error")?.remove();
    if (answered.has(form) || type === "file") dropKey(form); // the server does not compare what files hold
  }, true);

  // A page that the browser has kept for its Back button shows old states, under keys that are spent.
  addEventListener("pagehide", () => document.querySelectorAll("[data-once]").forEach((secret) => secret.remove()));
  addEventListener("pagehide", keepForReturn);
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    carryOver(location);
    reload();
  });
  resume();
  document.documentElement.dataset.ready = "";
  dispatchEvent(new Event("ready")); // for a form that was sent too early
}

function prepare({ sourceElement: form, request }) {
  form.querySelector(":scope > .error")?.remove();
  Object.assign(request.headers, { "Remit-Script": "1", "Idempotency-Key": keyOf(form) });
  addShown(form, request.body);
}

function succeed({ sourceElement: form, request, hx }, refresh) {
  const to = new URL(hx.redirect, location);
  const stay = form.closest("[data-stay]");
  if (stay && isThisPage(to)) updateInPlace(form, request, stay, refresh);
  else leave(form, to);
}

const isThisPage = (to) => to.pathname + to.search === location.pathname + location.search;

const saySent = (form, leaving) => form.dispatchEvent(new CustomEvent("sent", { bubbles: true, detail: { leaving } }));

// leave loads the page that a saved form leads to, which may be its own.
function leave(form, to) {
  const samePage = isThisPage(to);
  finished = form;
  saySent(form, true);
  if (to.pathname === location.pathname) carryOver(to);
  if (!samePage) {
    location.assign(to);
    return;
  }
  if (!form.matches("[data-quiet]")) sessionStorage.saved = "1";
  history.replaceState(history.state, "", to);
  reload();
}

function updateInPlace(form, request, stay, refresh) {
  const key = request.headers["Idempotency-Key"];
  answered.add(form);
  clearSent(form, request.body);
  form.closest("details")?.removeAttribute("open");
  form.closest(".dialog")?.hidePopover();
  if (stay.dataset.stay === "saved") saySaved();
  saySent(form, false);
  // Not awaited: the form must take the next click as soon as the page shows its next step.
  refresh().then(() => {
    if (keys.get(form) === key) dropKey(form);
    if (form.matches("#message")) document.querySelector("[data-follow]")?.scrollTo(0, 1e9);
  });
}

// clearSent empties a form, but for what was typed on while it was under way.
function clearSent(form, body) {
  const boxes = fieldsOf(form).filter((field) => field.matches("textarea") && !field.defaultValue && body.has(field.name));
  const further = boxes.map((field) => {
    const sent = body.get(field.name);
    return [field, field.value.startsWith(sent) ? field.value.slice(sent.length).trimStart() : field.value];
  });
  reset(form);
  for (const [field, text] of further) field.value = text;
  if (further.some(([, text]) => text)) dropKey(form);
}

function fail({ sourceElement: form, response, text }, refresh) {
  if (response.headers.has("Remit-Settled")) {
    dropKey(form);
    noteSeen(form, response);
  }
  const inWords = response.headers.get("Content-Type")?.startsWith("text/plain"); // a proxy answers with a page
  let words = inWords ? text : `The server answered with the status ${response.status}. Try again in a moment.`;
  if (response.headers.has("Remit-Stale")) words = catchUp(form, text);
  if (response.status !== 401 || !document.body.dataset.person) {
    complain(form, words);
    refresh();
    return;
  }
  // A refresh would lead to the sign-in page, away from what was typed.
  const signIn = document.createElement("a");
  Object.assign(signIn, { href: "/signin", target: "_blank", textContent: "Sign in again" });
  complain(form, "You are no longer signed in. ").append(signIn, " in a new tab, and then send this once more.");
}

export function complain(form, message) {
  form.querySelector(":scope > .error")?.remove();
  const error = Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: message });
  form.append(error);
  error.scrollIntoView({ block: "nearest" });
  return error;
}

function saySaved() {
  document.querySelector(".saved")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "saved", role: "status", textContent: "Saved" });
  document.body.append(note);
}

function reload() {
  // Otherwise the browser would fill them in as they are now.
  for (const form of document.forms) form.setAttribute("autocomplete", "off");
  location.reload();
}

// unsent returns what is typed in the page's forms. The browser may write that to disk, so no password is among it.
function unsent() {
  const forms = [...document.forms].filter((form) => form !== finished && posts(form) && !form.matches("#message"));
  return forms
    .map((form) => [nameOf(form), changesIn(form).filter(({ isPassword }) => !isPassword)])
    .filter(([, changes]) => changes.length > 0);
}

// carryOver keeps what is typed in the page's other forms while it is loaded again.
function carryOver(to) {
  sessionStorage.carried = JSON.stringify({ page: to.pathname, forms: unsent() });
}

const leftHere = () => `left ${location.pathname}${location.search}`;

// keepForReturn keeps it for the Back button.
function keepForReturn() {
  const forms = unsent();
  if (forms.length > 0) sessionStorage.setItem(leftHere(), JSON.stringify({ page: location.pathname, forms }));
}

// resume puts back what carryOver or keepForReturn has kept for this page.
function resume() {
  const hasReturned = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const leftBehind = hasReturned ? sessionStorage.getItem(leftHere()) : null;
  const carried = JSON.parse(sessionStorage.carried ?? leftBehind ?? "{}");
  sessionStorage.removeItem(leftHere());
  if (sessionStorage.saved) saySaved();
  delete sessionStorage.carried;
  delete sessionStorage.saved;
  const forms = [...document.forms].filter(posts);
  const changes = new Map(carried.page === location.pathname ? carried.forms : []);
  for (const form of forms) {
    for (const { field, change } of putBack(form, changes.get(nameOf(form)) ?? [])) {
      // It was typed over the value of that time, so a newer one is a conflict.
      if (!isBox(field) && !field.matches("select")) field.defaultValue = change.stored[0];
    }
    changes.delete(nameOf(form));
    noteShown(form);
  }
}
