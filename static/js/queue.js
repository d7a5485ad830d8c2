// Only the list is refreshed when the queue changes, so a reply that is being typed is left alone.
let stale = false;

async function refresh() {
  stale = Boolean(document.querySelector("#queue .htmx-request"));
  if (stale) return;
  const panes = document.querySelector(".panes");
  const response = await fetch(panes.dataset.refresh, { headers: { "X-Refresh": "list" } });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector(".panes");
  stale = !panes.isConnected || Boolean(document.querySelector("#queue .htmx-request"));
  if (stale || !fresh) return;
  const focused = document.activeElement;
  const [target, source] = panes.querySelector(".item") ? [panes.firstElementChild, fresh.firstElementChild] : [panes, fresh];
  for (const box of target.querySelectorAll("[name=ids]:checked")) {
    Object.assign(source.querySelector(`#${box.id}`) ?? {}, { checked: true });
  }
  target.replaceWith(source);
  htmx.process(source);
  if (!focused.isConnected) source.querySelector(focused.id ? `#${focused.id}` : ".current a")?.focus();
}

document.body.addEventListener("live:queue", refresh);
document.addEventListener("htmx:afterSettle", () => {
  document.querySelector(".items .current")?.scrollIntoView({ block: "nearest" });
  if (stale) setTimeout(refresh);
});
document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[name=ids]")) box.checked = target.checked;
  }
});
// Moving about keeps the selection; acting on it clears it.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.id === "items" && !detail.isError) detail.requestConfig.elt.reset();
});
