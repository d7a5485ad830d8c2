// A key presses the first visible element that has it as `data-key`, so every shortcut is also a plain control.
const GO_TO = { t: "/", q: "/queue/", c: "/chat/", a: "/approvals/", s: "/settings/" };
let afterG = 0;

export function isTyping(event) {
  const inField = event.target.closest("textarea, select, dialog, input:not([type=checkbox], [type=radio])");
  return Boolean(inField) || event.ctrlKey || event.metaKey || event.altKey;
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea");
  if (field?.form && event.key === "Enter" && !event.isComposing) {
    const sends = event.ctrlKey || event.metaKey || ("enterSends" in field.dataset && !event.shiftKey);
    if (sends) {
      event.preventDefault();
      field.form.requestSubmit();
    }
  }
  if (event.key === "Escape" && event.target.matches("input, textarea") && !event.target.closest("dialog")) {
    event.target.blur();
  }
  if (isTyping(event) || event.defaultPrevented) return;

  if (Date.now() - afterG < 1500 && GO_TO[event.key]) return location.assign(GO_TO[event.key]);
  afterG = event.key === "g" ? Date.now() : 0;

  const controls = document.querySelectorAll(`[data-key="${CSS.escape(event.key)}"]`);
  const control = [...controls].find((element) => element.checkVisibility());
  if (control && !event.repeat) {
    event.preventDefault();
    control.matches("textarea, input:not([type=checkbox])") ? control.focus() : control.click();
  }
});
