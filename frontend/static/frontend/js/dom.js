// Strings become text nodes, so names from a map or a user are never read as markup.
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export const count = (number) => number.toLocaleString("en-US");

export async function fetchJson(url) {
  const response = await fetch(url);
  if (response.ok) return response.json();
  const explained = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(explained ? await response.text() : `The server answered ${response.status}.`);
}

// Change part of the address without adding to the history. A null value removes its key.
const latest = {};
export function remember(values) {
  Object.assign(latest, values);
  const url = new URL(location.href);
  for (const [key, value] of Object.entries(latest)) {
    if (value === null) url.searchParams.delete(key);
    else url.searchParams.set(key, value);
  }
  url.search = url.search.replaceAll("%2C", ",");
  try {
    history.replaceState(null, "", url);
  } catch {
    setTimeout(() => remember(latest), 2000); // Safari refuses rapid changes, as from a slider
  }
}
