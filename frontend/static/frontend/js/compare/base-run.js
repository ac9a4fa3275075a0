// Take the table's differences from another run, and leave the figure as it is.

import { remember } from "../dom.js";

addEventListener("click", async (event) => {
  const letter = event.target.dataset?.base;
  if (!letter) return;
  event.preventDefault();
  remember({ base: letter === "A" ? null : letter });
  const asked = location.href;
  const text = await fetch(asked).then((response) => response.text(), () => "");
  const table = new DOMParser().parseFromString(text, "text/html").getElementById("numbers");
  if (!table) return location.reload();
  if ((new URLSearchParams(location.search).get("base") ?? "A") !== letter) return; // chosen again since
  document.getElementById("numbers").replaceWith(table);
  document.getElementById(`base-${letter}`).focus();
});
