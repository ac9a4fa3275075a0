// The side-by-side maps of a run. The address holds the view, the layers and the chosen street.

import { count, element, fetchJson, remember } from "../dom.js";
import { City, InferredCity, unproject } from "./city.js";
import { details, summary } from "./describe.js";
import { linkMaps } from "./link.js";
import { Pane } from "./pane.js";

const figure = document.getElementById("figure");
const inspector = document.getElementById("inspector");
const nextButton = document.getElementById("next-false");
const wholeButton = document.getElementById("whole-map");
const sideInputs = [...figure.querySelectorAll("[name=right]")];
const layerInputs = [...figure.querySelectorAll("[name=layer]")];
const asked = new URLSearchParams(location.search);

const panes = {};
const loads = new Map();
let city = null;
let inferred = null;
let chosen = null;
let drawn = "";

const sources = () => document.getElementById("figure-data").dataset;
const side = () => sideInputs.find((input) => input.checked).value;
const hiddenLayers = () => layerInputs.filter((input) => !input.checked).map((input) => input.value);
const numberedBy = () => (side() === "source" ? sources().numberedBy : "sample");

function load(url, build) {
  if (!loads.has(url)) loads.set(url, fetchJson(url).then(build));
  return loads.get(url).catch((error) => {
    loads.delete(url);
    throw error;
  });
}

const showWholeMap = (animate) => panes.left.map.fitBounds(city.bounds, { padding: [14, 14], animate });

function openCity(data) {
  city = new City(data);
  const { left, right } = panes;
  // Any city fits, even on a phone, and none can be zoomed out of sight.
  const fitting = left.map.getBoundsZoom(city.bounds);
  for (const { map } of [left, right]) map.options.minZoom = Math.max(0, Math.min(10, Math.floor(fitting) - 2));
  const [latitude, longitude, zoom] = (asked.get("view") ?? "").split(",").map(parseFloat);
  if ([latitude, longitude, zoom].every(Number.isFinite)) left.map.setView([latitude, longitude], zoom);
  else showWholeMap(false);
  right.map.setView(left.map.getCenter(), left.map.getZoom());
  linkMaps(left.map, right.map);

  const tiles = JSON.parse(document.getElementById("tiles").textContent);
  const describe = (street) => summary(city, street, numberedBy());
  for (const pane of [left, right]) pane.open(city, tiles, { describe, choose: pick });
  let timer; // browsers limit how often the address may change
  left.map.on("moveend", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const { lat, lng } = left.map.getCenter();
      remember({ view: [lat.toFixed(5), lng.toFixed(5), Number(left.map.getZoom().toFixed(2))] });
    }, 150);
  });
  document.getElementById("schematic").hidden = !city.schematic;
  wholeButton.disabled = false;
}

function choose(street) {
  chosen = street;
  const path = street?.ride ? inferred.follow(street.ride) : [];
  const ends = street?.ride?.ends ?? [];
  const real = street?.ride ? city.follow(street.ride) : [];
  panes.left.highlight(street && { street: street.ride ? null : street, path: real, ends });
  panes.right.highlight(street && { street, path, ends });
  inspector.hidden = !street;
  if (street) {
    const link = (text, onclick) => Object.assign(element("button", "link", text), { onclick });
    const next = street.ride ? [link("Next", showNextFalseStreet)] : [];
    const links = element("nav", "", ...next, link("Close", () => choose(null)));
    inspector.replaceChildren(links, ...details(city, street, path, numberedBy()));
  }
  remember({ street: street && `${city.key(street)}${street.ride ? "-false" : ""}` });
}

// On a short or narrow screen the inspector would open out of sight.
const reveal = () => inspector.scrollIntoView({ block: "nearest" });

function pick(street) {
  choose(street);
  if (street?.ride) reveal();
}

function streetInAddress() {
  const key = new URLSearchParams(location.search).get("street") ?? "";
  const among = key.endsWith("-false") ? inferred.falseStreets : inferred.streets;
  return among.find((street) => city.key(street) === key.replace(/-false$/, "")) ?? null;
}

function showNextFalseStreet() {
  const streets = inferred.falseStreets;
  choose(streets[(streets.indexOf(chosen) + 1) % streets.length]);
  const bounds = L.latLngBounds(chosen.points.map(unproject));
  panes.right.map.fitBounds(bounds.pad(0.6), { maxZoom: 16.5 - city.zoomLead, animate: false });
  reveal();
}

function showInferred() {
  const hidden = hiddenLayers();
  panes.right.show(inferred.streets.filter(({ kind }) => !hidden.includes(kind)), !hidden.includes("tiles"));
  for (const label of figure.querySelectorAll("[data-count]")) {
    label.textContent = count(inferred.streets.filter(({ kind }) => kind === label.dataset.count).length);
  }
  for (const link of figure.querySelectorAll("[data-download]")) {
    Object.assign(link, { href: link.dataset.download.replace("LAYER", side()), hidden: false });
  }
  for (const about of figure.querySelectorAll("[data-about]")) about.hidden = about.dataset.about !== side();
  nextButton.disabled = !inferred.falseStreets.length;
  choose(streetInAddress());
}

async function refresh() {
  const { world, layer, missing, hopeless } = sources();
  figure.hidden = hopeless !== undefined;
  const wanted = JSON.stringify([world, layer, layer ? "" : missing, side(), hiddenLayers()]);
  if (!world || wanted === drawn) return;
  drawn = wanted;
  try {
    await load(world, openCity);
    panes.left.show(city.streets, !hiddenLayers().includes("tiles"));
    if (!layer) return panes.right.say(missing);
    const loaded = await load(layer.replace("LAYER", side()), (data) => new InferredCity(city, data));
    if (wanted !== drawn) return; // another choice was made meanwhile
    inferred = loaded;
    showInferred();
  } catch (error) {
    drawn = "";
    for (const pane of city ? [panes.right] : Object.values(panes)) {
      pane.say(`The map could not be loaded. ${error.message}`);
    }
  }
}

function start() {
  for (const input of sideInputs) input.checked ||= input.value === asked.get("right");
  for (const input of layerInputs) input.checked = !(asked.get("hide") ?? "").split(",").includes(input.value);
  figure.addEventListener("change", ({ target }) => {
    if (target.name === "right" && city) choose(null);
    remember({ right: side() === "source" ? null : side(), hide: hiddenLayers().join() || null });
    refresh();
  });
  nextButton.addEventListener("click", showNextFalseStreet);
  wholeButton.addEventListener("click", () => showWholeMap(true));
  addEventListener("keydown", ({ key }) => key === "Escape" && chosen && choose(null));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    for (const pane of Object.values(panes)) [pane.picture, pane.highlights].forEach((layer) => layer.repaint());
  });
  document.addEventListener("live:update", refresh);
  refresh();
}

// django-leaflet makes each map, and announces it.
L.Map.mergeOptions({ preferCanvas: true, zoomSnap: 0.25, wheelPxPerZoomLevel: 90 });
addEventListener("map:init", ({ detail: { id, map } }) => {
  map.setMaxBounds(null);
  map.getContainer().setAttribute("aria-label", `${id.replace("-", " ")}: arrow keys pan, plus and minus zoom`);
  panes[id === "true-map" ? "left" : "right"] = new Pane(map);
  if (panes.left && panes.right) start();
});
for (const { id, dataset } of document.querySelectorAll("[data-map-options]")) {
  L.Map.djangoMap(id, { djoptions: JSON.parse(dataset.mapOptions) });
}
