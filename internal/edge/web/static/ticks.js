// Keeps the ticks of an undo's preview true to what it will do: an unticked folder leaves all that lies in it.
const boxesIn = (list) => [...document.querySelectorAll(`[data-choices=${list}] [data-path]`)];
const liesIn = (box, folder) => box.dataset.path.startsWith(folder.dataset.path + "/") || (folder.dataset.path === "" && box !== folder);

export function tickFolders() {
  const usual = boxesIn("usual"), optional = boxesIn("optional");
  for (const boxes of [usual, optional]) {
    for (const box of boxes) {
      box.addEventListener("change", () => {
        for (const other of boxes) if (liesIn(other, box) && !other.disabled) other.checked = box.checked;
        settle(usual, optional);
      });
    }
  }
  settle(usual, optional);
}

function settle(usual, optional) {
  settleFolders(usual);
  const left = usual.filter((box) => box.name && !box.checked);
  for (const box of optional) {
    box.disabled = left.some((other) => liesIn(box, other) || (box.name !== "" && box.dataset.path === other.dataset.path));
    box.checked &&= !box.disabled;
  }
  settleFolders(optional);
}

// settleFolders ticks a folder as long as anything in it is ticked, the deepest first.
function settleFolders(boxes) {
  for (const folder of boxes.toSorted((a, b) => b.dataset.path.length - a.dataset.path.length)) {
    const inside = boxes.filter((box) => liesIn(box, folder));
    if (inside.length === 0) continue;
    folder.checked = inside.some((box) => box.checked);
    folder.indeterminate = folder.checked && !inside.every((box) => box.checked);
  }
}
