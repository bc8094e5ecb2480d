// A folded list of tools says how many are ticked.
export function countTicks() {
  for (const list of document.querySelectorAll("[data-ticks]")) {
    const boxes = [...list.querySelectorAll("input")];
    const count = () => (list.querySelector("output").value = boxes.filter((box) => box.checked).length);
    list.addEventListener("change", count);
    list.addEventListener("click", ({ target: { dataset } }) => {
      if (!dataset.tick) return;
      for (const box of boxes) box.checked = dataset.tick === "all";
      count();
    });
  }
}
