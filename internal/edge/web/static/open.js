// A browser's navigation carries only the cookie. This asks for the same address with the key, and becomes that page.
import { ticketed } from "./key.js";

async function open() {
  const response = await fetch(location.href, { headers: { Accept: "text/html", "Remit-Page": "1" } });
  const elsewhere = response.headers.get("HX-Redirect");
  if (elsewhere) return location.replace(elsewhere);
  if (response.headers.has("Content-Disposition")) return location.replace(ticketed(location.href));
  const body = await response.text();
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) {
    document.body.innerText = body;
    return;
  }
  // Writing the document has the browser load its styles and scripts, and place the focus, as for any page.
  document.open();
  // The browser's own way to send a form lacks the key, and would lose what was typed. Until htmx is there, the form waits.
  addEventListener("submit", (event) => {
    if (!event.target.matches("[method=post]") || "ready" in document.documentElement.dataset) return;
    event.preventDefault();
    addEventListener("ready", () => event.target.requestSubmit(event.submitter), { once: true });
  });
  document.write(body);
  document.close();
}

open().catch((error) => {
  document.body.textContent = error.name === "SecurityError"
    ? "Remit cannot keep you signed in while this browser blocks its site data."
    : "The server cannot be reached. Reload the page in a moment.";
});
