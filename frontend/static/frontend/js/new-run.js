// Offer only the worlds that suit the chosen source.

const form = document.getElementById("new-run");
const chosen = (name) => form.querySelector(`[name=${name}]:checked`);
const titleOf = (input) => input.closest("label").querySelector("strong").textContent;

function update() {
  const source = chosen("source");
  if (!source) return;
  const suitable = source.dataset.worlds.split(" ");
  for (const world of form.elements.world) world.disabled = !suitable.includes(world.value);
  if (!suitable.includes(chosen("world")?.value)) form.elements.world.value = suitable[0];
  form.elements.chosen.value = `${titleOf(source)} · ${titleOf(chosen("world"))}`;
}

form.addEventListener("change", update);
addEventListener("pageshow", update);
update();
