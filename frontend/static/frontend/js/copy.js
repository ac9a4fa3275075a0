// A button with data-copy="ID" copies that field.

addEventListener("click", async ({ target: button }) => {
  const field = document.getElementById(button.dataset?.copy);
  if (!field) return;
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
  } catch {
    document.execCommand("copy"); // there is no clipboard object on plain http
  }
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});
