// Keeps the page current. An event only says that something changed; the page
// is then read again, and its live parts are changed in place.
import { isBox, isChanged, storedIn } from "./fields.js";
import { ticketed } from "./key.js";
import { showTimes } from "./time.js";

const page = document.body.dataset;
const scroller = document.querySelector("[data-follow]");
const offline = document.getElementById("offline");
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

// These kinds of event change only their own conversation's page.
const withinConversation = ["text", "message", "call", "job"];

let events;

// listen opens the stream of events, while the tab is visible.
function listen() {
  events?.close();
  if (document.hidden) return; // a browser has six connections to a server, for all its tabs
  events = new EventSource(ticketed(`/api/v1/events?after=${page.cursor}`));
  events.onopen = () => (offline.hidden = true);
  events.onmessage = ({ data, lastEventId }) => {
    page.cursor = lastEventId;
    const event = JSON.parse(data);
    const isHere = event.conversation === page.section;
    if (isHere && event.kind === "undo") restart = true;
    if (isHere || !withinConversation.includes(event.kind)) refresh();
  };
  events.onerror = () => {
    offline.hidden = false;
    if (events.readyState === EventSource.CLOSED) pause(2000).then(refresh).then(listen);
  };
  markRead();
}

export function follow() {
  document.addEventListener("visibilitychange", listen);
  listen();
  guardPointer();
  // Time and money change without an event, so a menu that shows them is read when it opens.
  addEventListener("toggle", ({ target }) => {
    if (target.open && target.querySelector("[data-unloaded]")) refresh();
  }, true);
  addEventListener("focus", () => {
    if (document.querySelector("[data-unloaded]:not([hidden])")) refresh();
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("a[data-swap]"); // another state of this page, so what is typed stays
    if (!link) return;
    event.preventDefault();
    page.refresh = link.href;
    history.replaceState(history.state, "", link.href);
    link.closest("details")?.removeAttribute("open");
    refresh();
  });
  if (scroller && !location.hash) scroller.scrollTop = scroller.scrollHeight;
}

let reading; // the promise of the readings under way
let again; // something has changed since the last one began
let restart; // messages have gone or come back, so the timeline is read from its start

// refresh reads the page once more after the last call, and never twice at a time.
export function refresh() {
  again = true;
  reading ??= readUntilCurrent();
  return reading;
}

async function readUntilCurrent() {
  while (again) {
    again = false;
    let loaded = false;
    try {
      loaded = await read();
    } catch {
      offline.hidden = false;
    }
    for (const error of document.querySelectorAll("[data-unloaded]")) error.hidden = loaded;
    if (again) await pause(60);
  }
  reading = null;
}

// read changes the page to what the server shows now, and reports whether it could.
async function read() {
  const anew = restart && scroller;
  restart = false;
  const from = page.refresh;
  const address = from && !anew ? from : location.href;
  const response = await fetch(address, { headers: { "Remit-Script": "1" } });
  if (response.status === 401) location.reload();
  if (!response.ok) return false;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const below = () => (scroller ? scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight : Infinity);
  const wasBelow = below();
  const pointedAt = underPointer();
  showTimes(fresh);
  if (anew) document.getElementById("timeline").replaceChildren();
  document.title = fresh.title;
  if (page.refresh === from) page.refresh = fresh.body.dataset.refresh;
  for (const part of fresh.querySelectorAll("[data-live]")) morph(document.getElementById(part.id), part);
  for (const list of fresh.querySelectorAll("[data-list]")) merge(document.getElementById(list.id), list);
  const grewAtEnd = wasBelow < 60 && below() > wasBelow;
  const pointsAtCard = pointedAt?.isConnected && pointedAt.closest(".card");
  if (grewAtEnd && !pointsAtCard) scroller.scrollTop = scroller.scrollHeight;
  if (underPointer() !== pointedAt) movedAt = performance.now();
  markRead();
  return true;
}

// What a person has typed, ticked or unfolded is theirs.
const callbacks = {
  beforeAttributeUpdated: (name) => name !== "open",
  beforeNodeMorphed: (old, fresh) => !keepsField(old, fresh),
  beforeNodeRemoved: (node) => !node.matches?.(".error"),
};

// keepsField holds for a field that the person has changed, or that the server has not.
function keepsField(old, fresh) {
  if (!old.matches?.(":is(input, textarea, select):not([type=hidden])") || old.name !== fresh.name) return false;
  if (isBox(old) && old.value !== fresh.value) return false;
  return isChanged(old) || sameField(old, fresh);
}

function sameField(old, fresh) {
  return old.defaultValue === fresh.defaultValue
    && old.innerHTML === fresh.innerHTML
    && storedIn(old).join() === storedIn(fresh).join();
}

function morph(old, fresh) {
  if (old) Idiomorph.morph(old, fresh, { callbacks });
}

// merge changes a list's items in place and adds new ones. It removes none, so nothing slides.
function merge(list, fresh) {
  const items = [...fresh.children];
  if (fresh.dataset.list === "whole") {
    for (const old of list.children) old.classList.toggle("gone", !items.some((item) => item.id === old.id));
  }
  let previous;
  for (const item of items) {
    const { id } = item;
    const old = document.getElementById(id);
    if (old) morph(old, item);
    else if (previous && fresh.dataset.list !== "whole") previous.after(item);
    else list.append(item);
    previous = document.getElementById(id);
  }
}

function markRead() {
  if (document.hidden || !document.querySelector("[data-unread]")) return;
  fetch(`/api/v1/conversations/${page.section}/read`, { method: "POST" }).catch(() => {});
}

// A click that comes just after another button has slid under a resting pointer was not meant for it.
let pointer;
let movedAt = -Infinity;

const underPointer = () => pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest("button, .card");

function guardPointer() {
  addEventListener("pointermove", (event) => {
    if (event.x !== pointer?.x || event.y !== pointer?.y) movedAt = -Infinity;
    pointer = { x: event.x, y: event.y };
  });
  addEventListener("click", (event) => {
    const button = event.detail > 0 && event.target.closest(":is(.card, .group) button");
    if (button && (performance.now() - movedAt < 700 || event.detail > 1)) event.preventDefault();
  }, true);
}
