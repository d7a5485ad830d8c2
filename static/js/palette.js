// Ctrl-K. The server draws the options; this opens the dialog and moves among them.
const dialog = document.querySelector("#palette");
const input = dialog.querySelector("input");
const list = dialog.querySelector("[role=listbox]");
const link = document.querySelector("[data-palette]");
// The options lag behind the typing, so an early Enter waits for the right ones.
let shownFor = null;
let enterWaits = false;

const options = () => [...list.querySelectorAll("[role=option]")];
const selected = () => list.querySelector("[aria-selected=true]");

function select(option) {
  for (const other of options()) other.setAttribute("aria-selected", other === option);
  if (option) input.setAttribute("aria-activedescendant", option.id);
  else input.removeAttribute("aria-activedescendant");
}

function open() {
  enterWaits = false;
  shownFor = null;
  dialog.showModal();
  input.select();
  input.dispatchEvent(new Event("opened"));
}

function go() {
  enterWaits = false;
  if (selected()) selected().click();
  else input.form.submit();
}

if (/Mac|iPhone|iPad/.test(navigator.platform)) link.querySelector("kbd").textContent = "⌘K";

link.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open();
});

document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && event.key?.toLowerCase() === "k") {
    event.preventDefault();
    dialog.open ? dialog.close() : open();
  }
});

input.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const all = options();
  if (!step || !all.length || event.isComposing) return;
  event.preventDefault();
  select(all.at((all.indexOf(selected()) + step) % all.length));
  selected().scrollIntoView({ block: "nearest" });
});

input.addEventListener("input", () => (enterWaits = false));

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (shownFor === input.value) go();
  else enterWaits = true;
});

list.addEventListener("htmx:afterSwap", ({ detail }) => {
  shownFor = detail.requestConfig.parameters.q;
  list.scrollTop = 0;
  select(options()[0]);
  input.setAttribute("aria-expanded", options().length > 0);
  if (enterWaits && dialog.open && shownFor === input.value) go();
});

list.addEventListener("pointermove", ({ target }) => {
  const option = target.closest("[role=option]");
  if (option) select(option);
});

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close], [role=option]")) dialog.close();
});
