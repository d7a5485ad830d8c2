import { CHANGING } from "./keys.js";

// Only the list is refreshed when the queue changes, so a reply that is being typed is left alone.
let stale = false;
// Unsent replies by item number, so that moving to another item loses none.
const drafts = new Map();
const itemOf = (element) => element.closest(".item").dataset.item;

async function refresh() {
  stale = Boolean(document.querySelector(CHANGING));
  if (stale) return;
  const panes = document.querySelector(".panes");
  const response = await fetch(panes.dataset.refresh, { headers: { "X-Refresh": "list" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector(".panes");
  stale = !panes.isConnected || Boolean(document.querySelector(CHANGING));
  if (stale || !fresh) return;
  const focused = document.activeElement;
  const [target, source] = panes.querySelector(".item") ? [panes.firstElementChild, fresh.firstElementChild] : [panes, fresh];
  for (const box of target.querySelectorAll("[name=ids]:checked")) {
    Object.assign(source.querySelector(`#${box.id}`) ?? {}, { checked: true });
  }
  target.replaceWith(source);
  htmx.process(source);
  if (!focused.isConnected) source.querySelector(focused.id ? `#${focused.id}` : ".current a")?.focus();
  countSelected();
}

function countSelected() {
  const label = document.querySelector("[data-selected]");
  if (!label) return;
  const boxes = [...document.querySelectorAll("#items [name=ids]")];
  const count = boxes.filter((box) => box.checked).length;
  label.textContent = count ? `${count} of ${boxes.length}` : "All";
  Object.assign(document.querySelector("[data-select-all]"), { checked: count === boxes.length, indeterminate: count > 0 && count < boxes.length });
}

document.body.addEventListener("live:queue", refresh);
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "queue") return;
  // On a narrow screen the item takes the list's place.
  const current = target.querySelector(".items .current");
  if (current?.checkVisibility()) current.scrollIntoView({ block: "nearest" });
  else if (current) scrollTo(0, 0);
  const reply = target.querySelector("#answer textarea");
  if (reply) reply.value = drafts.get(itemOf(reply)) ?? "";
  countSelected();
  if (stale) setTimeout(refresh);
});
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[name=ids]")) box.checked = target.checked;
  }
  if (target.id === "only") target.form.requestSubmit();
  countSelected();
});
document.addEventListener("input", ({ target }) => {
  if (target.matches("#answer textarea")) drafts.set(itemOf(target), target.value);
});
// Moving about keeps the selection; acting on it clears it.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { elt, parameters } = detail.requestConfig;
  if (detail.isError) return;
  if (elt.id === "items") elt.reset();
  if (elt.id === "answer" && parameters.action !== "reopen") drafts.delete(itemOf(elt));
});
