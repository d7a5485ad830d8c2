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

// The second half of a double click would save twice, or land on the button of the next item.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

async function copyFrom(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    toast("Copied.");
  } catch {
    // Plain HTTP has no clipboard.
    element.closest("details")?.setAttribute("open", "");
    getSelection().selectAllChildren(element);
    toast("This browser would not copy it. It is selected, so copy it yourself.");
  }
}

document.addEventListener("click", async ({ target }) => {
  const { copy, open, allowNotifications } = target.closest("button")?.dataset ?? {};
  if (open) document.querySelector(open).showModal();
  if (copy) copyFrom(document.querySelector(copy));
  if (allowNotifications !== undefined) {
    const granted = (await window.Notification?.requestPermission()) === "granted";
    toast(granted ? "Due reminders and approvals will notify you while a tab is open." : "This browser refused.");
    target.closest("button").hidden = granted;
  }
});
