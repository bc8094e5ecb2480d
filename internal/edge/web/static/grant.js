// A folded list of tools says how many are ticked.
export function countTicks() {
  for (const list of document.querySelectorAll("[data-ticks]")) {
    const count = () => (list.querySelector("output").value = list.querySelectorAll("input:checked").length);
    list.addEventListener("change", count);
    list.addEventListener("click", ({ target: { dataset } }) => {
      if (!dataset.tick) return;
      for (const box of list.querySelectorAll("input")) box.checked = dataset.tick === "all";
      count();
    });
  }
}
