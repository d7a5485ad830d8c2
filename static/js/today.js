const form = document.getElementById("capture");
const field = form.elements.message;

// The box is cleared only once the words are safe, and only if they have not been added to meanwhile.
form.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.elt !== form || !detail.successful) return;
  if (field.value === detail.requestConfig.parameters.message) field.value = "";
  document.getElementById("understood").replaceChildren();
});

function offerNotifications() {
  document.querySelector("[data-allow-notifications]").hidden = window.Notification?.permission !== "default";
}
document.addEventListener("htmx:afterSettle", offerNotifications);
offerNotifications();
