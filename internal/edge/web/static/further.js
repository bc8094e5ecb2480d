// Fetches the rest of a page that would have taken long, and puts it in place.
import { showTimes } from "./time.js";

const enough = 50; // entries, after which the person asks for more themselves

export async function goFurther() {
  const found = document.querySelector("[data-found]");
  while (!found || found.children.length < enough) {
    const link = document.querySelector("[data-further]");
    if (!link) return;
    const note = Object.assign(document.createElement("span"), { className: "quiet", textContent: link.dataset.further });
    link.replaceWith(note);
    const html = await fetch(link.href).then((response) => response.text()).catch(() => "");
    const fresh = new DOMParser().parseFromString(html, "text/html");
    const rest = fresh.querySelector("[data-rest]");
    if (!rest) return note.replaceWith(link);
    showTimes(fresh);
    found?.append(...fresh.querySelector("[data-found]").children);
    if (found?.children.length) rest.querySelector(".empty")?.remove();
    document.querySelector("[data-rest]").replaceWith(rest);
  }
}
