// The workflow editor: inserting values, fitting tests to them, and saving a form that is left.
export function helpEditor() {
  for (const menu of document.querySelectorAll("[data-insert]")) {
    const box = menu.form.elements[menu.dataset.insert];
    menu.hidden = false;
    menu.addEventListener("change", () => {
      if (menu.value) box.setRangeText(`{{ ${menu.value} }}`, box.selectionStart, box.selectionEnd, "end");
      menu.value = "";
      box.focus();
    });
    box.selectionStart = box.selectionEnd = box.value.length;
  }
  const value = document.querySelector(".condition [name=value]");
  value?.addEventListener("change", () => fitTests(value, true));
  if (value) fitTests(value, false);
  const draft = document.querySelector("[data-draft]");
  if (draft) saveOnLeaving(draft);
  if (location.hash === "#start") { // Run was pressed, and the open step has been saved first
    history.replaceState(history.state, "", location.pathname + location.search);
    document.getElementById("start")?.showPopover();
  }
}

// fitTests offers only the tests that suit the chosen value's type.
function fitTests(value, choose) {
  const tests = value.form.elements.comparing;
  const { type = "any" } = value.selectedOptions[0].dataset;
  for (const test of tests.options) test.hidden = !test.dataset.types.includes(type);
  if (choose && tests.selectedOptions[0].hidden) tests.value = tests.querySelector(":not([hidden])").value;
}

// saveOnLeaving saves a changed form before a link, Publish or Run is followed. The server then goes on there.
function saveOnLeaving(form) {
  let changed = false;
  const save = (event, name, value) => {
    event.preventDefault();
    const button = Object.assign(document.createElement("button"), { name, value, hidden: true });
    form.append(button);
    form.requestSubmit(button);
    button.remove();
  };
  form.addEventListener("input", () => (changed = true));
  addEventListener("click", (event) => {
    if (!changed) return;
    const link = event.target.closest("a[href^='/']");
    const opensTab = event.ctrlKey || event.metaKey;
    if (link && !opensTab) {
      save(event, "next", link.getAttribute("href"));
    } else if (event.target.closest("#publish button")) {
      save(event, "publish", "1");
    } else if (event.target.closest("[popovertarget=start]")) {
      save(event, "next", `${location.pathname}${location.search}#start`);
    }
  });
}
