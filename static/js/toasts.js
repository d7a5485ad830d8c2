const SHOWN_MS = 9000;

function fadeLater(element) {
  // One that is being read or used stays.
  setTimeout(() => (element.matches(":hover, :focus-within") ? fadeLater(element) : element.remove()), SHOWN_MS);
}

export function toast(text, level = "") {
  const element = Object.assign(document.createElement("div"), { className: `toast ${level}`, textContent: text });
  document.getElementById("toasts").append(element);
  fadeLater(element);
}

htmx.onLoad((root) => root.querySelectorAll(".toast:not(.error)").forEach(fadeLater));
document.querySelectorAll(".toast:not(.error)").forEach(fadeLater);
document.addEventListener("click", ({ target }) => target.closest(".toast.error")?.remove());
