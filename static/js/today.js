import { CHANGING } from "./keys.js";
import { clearToasts } from "./toasts.js";

const form = document.getElementById("capture");
const field = form.elements.message;

// The box is cleared only once the words are safe, and only if they have not been added to meanwhile.
form.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt !== form || !detail.successful) return;
  if (field.value === detail.requestConfig.parameters.message) field.value = "";
  document.getElementById("understood").replaceChildren();
  clearToasts(); // Or `z` would undo the older thing.
});

// A tab that was left open overnight must show the new day.
document.addEventListener("visibilitychange", () => document.hidden || htmx.trigger(document.body, "stale"));

// A refresh must not take away a form that is waiting for its answer, or its toast and undo would go with it.
let putOff = false;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!("X-Refresh" in detail.requestConfig.headers) || !document.querySelector(CHANGING)) return;
  detail.shouldSwap = false;
  putOff = true;
});
document.addEventListener("htmx:afterSettle", () => {
  if (putOff) htmx.trigger(document.body, "stale");
  putOff = false;
});

function offerNotifications() {
  document.querySelector("[data-allow-notifications]").hidden = window.Notification?.permission !== "default";
}
document.addEventListener("htmx:afterSettle", offerNotifications);
offerNotifications();
