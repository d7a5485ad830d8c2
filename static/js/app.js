import "./keys.js";
import "./live.js";
import "./zone.js";
import { toast } from "./toasts.js";

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(isPlain ? xhr.responseText : `That did not work (${xhr.status}). Nothing you typed was cleared.`, "error");
});
document.addEventListener("htmx:sendError", () => toast("Context cannot be reached. Is it running?", "error"));

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("click", async ({ target }) => {
  const { copy, open, allowNotifications } = target.closest("button")?.dataset ?? {};
  if (open) document.querySelector(open).showModal();
  if (copy) {
    await navigator.clipboard.writeText(document.querySelector(copy).textContent);
    toast("Copied.");
  }
  if (allowNotifications !== undefined) {
    const granted = (await window.Notification?.requestPermission()) === "granted";
    toast(granted ? "Due reminders and approvals will notify you while a tab is open." : "This browser refused.");
  }
});
