// A schedule's form shows its next runs as it is filled in.
export function showNextRuns() {
  const outlook = document.getElementById("outlook");
  if (!outlook) return;
  document.getElementById("zones").append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
  const panel = outlook.closest(".timing");
  let latest;
  const read = async () => {
    const query = new URLSearchParams([...panel.querySelectorAll("[name]")].map((field) => [field.name, field.value]));
    const asked = fetch(`/scheduled/outlook?${query}`, { headers: { "Remit-Script": "1" } });
    latest = asked;
    const response = await asked;
    const answer = await response.text();
    if (asked !== latest) return;
    if (response.ok) outlook.innerHTML = answer;
    else outlook.replaceChildren(Object.assign(document.createElement("p"), { className: "note", textContent: answer }));
  };
  const show = () => read().catch(() => outlook.replaceChildren());
  panel.addEventListener("input", show);
  if (!outlook.children.length) show(); // a saved schedule's own times come with the page
}
