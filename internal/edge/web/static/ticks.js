// Keeps the ticks of an undo's preview true to what it will do: an unticked folder leaves all that lies in it.
const boxesIn = (list) => [...document.querySelectorAll(`[data-choices=${list}] [data-path]`)];

function liesIn(box, folder) {
  const isAll = folder.dataset.path === "";
  return isAll ? box !== folder : box.dataset.path.startsWith(folder.dataset.path + "/");
}

export function tickFolders() {
  const usual = boxesIn("usual");
  const optional = boxesIn("optional");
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

// settle also disables an optional path that is, or lies in, a path that is left as it is.
function settle(usual, optional) {
  settleFolders(usual);
  const left = usual.filter((box) => box.name && !box.checked);
  for (const box of optional) {
    const isSame = (other) => box.name !== "" && box.dataset.path === other.dataset.path;
    box.disabled = left.some((other) => liesIn(box, other) || isSame(other));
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
