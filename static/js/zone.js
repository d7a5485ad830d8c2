// Fills in the browser's time zone wherever a form asks for one and has none yet.
for (const field of document.querySelectorAll("[data-detect-zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}
