// One of the two maps: its streets, its highlights, and pointing at them.

import { element } from "../dom.js";
import { CanvasLayer } from "./canvas-layer.js";
import { nearestStreet, unproject } from "./city.js";
import { colour, paintArrows, paintGround, paintLabels, paintLines, paintStreets } from "./paint.js";

const REACH_PIXELS = matchMedia("(pointer: coarse)").matches ? 16 : 8;
const OPENSTREETMAP = "© OpenStreetMap contributors";

function attribution(credit) {
  const link = element("a", "", OPENSTREETMAP);
  link.href = "https://www.openstreetmap.org/copyright";
  const [before, after] = credit.split(OPENSTREETMAP);
  return element("span", "", ...(after === undefined ? [before] : [before, link, after])).innerHTML;
}

export class Pane {
  streets = [];
  hovered = null;
  chosen = null; // a street, and the path and ends of its ride

  constructor(map) {
    this.map = map;
    this.veil = map.getContainer().parentElement.querySelector(".veil");
    this.picture = new CanvasLayer((view) => this.paintPicture(view), "picture");
    this.highlights = new CanvasLayer((view) => this.paintHighlights(view), "highlights");
    this.tooltip = L.tooltip({ direction: "auto", offset: [10, 0], opacity: 1 });
    this.endLabels = L.layerGroup();
  }

  open(city, tiles, { describe, choose }) {
    this.city = city;
    this.map.getContainer().classList.toggle("inland", !city.areas.land.length);
    if (city.credit) this.map.attributionControl.addAttribution(attribution(city.credit));
    if (tiles.url) {
      // OpenStreetMap's servers want a Referer, which Django's default policy withholds.
      const options = { attribution: attribution(tiles.credit), referrerPolicy: "strict-origin" };
      this.tiles = L.tileLayer(tiles.url, { ...options, maxNativeZoom: 19, maxZoom: this.map.getMaxZoom() });
    }
    for (const layer of [this.picture, this.highlights, this.endLabels]) layer.addTo(this.map);
    this.map.on("mousemove", ({ latlng, originalEvent }) => {
      if (!originalEvent.buttons) this.hover(this.streetAt(latlng), latlng, describe);
    });
    this.map.on("movestart", () => this.hover(null));
    this.map.getContainer().addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") this.hover(null);
    });
    this.map.on("click", ({ latlng }) => {
      const street = this.streetAt(latlng);
      choose(street);
      this.hover(street?.ride ? null : street, latlng, describe); // a finger never hovers
    });
    L.control.scale({ position: "topright", imperial: false }).addTo(this.map);
  }

  // Cover the map with a message, or with null uncover it.
  say(message) {
    this.veil.textContent = message;
    this.veil.hidden = message === null;
  }

  show(streets, withTiles) {
    this.streets = streets;
    if (this.tiles) this.map[withTiles ? "addLayer" : "removeLayer"](this.tiles);
    this.picture.repaint();
    this.say(null);
  }

  highlight(chosen) {
    this.chosen = chosen;
    this.endLabels.clearLayers();
    chosen?.ends.forEach((corner, i) => {
      const label = L.tooltip({ permanent: true, direction: "top", className: "end", opacity: 1 });
      label.setLatLng(unproject(this.city.corners[corner])).setContent(["Origin", "Destination"][i]);
      this.endLabels.addLayer(label);
    });
    this.highlights.repaint();
  }

  streetAt(latlng) {
    const reach = REACH_PIXELS / 2 ** this.map.getZoom();
    return nearestStreet(this.streets, this.map.project(latlng, 0), reach);
  }

  hover(street, latlng, describe) {
    if (street) this.tooltip.setLatLng(latlng);
    if (street === this.hovered) return;
    this.hovered = street;
    this.map.getContainer().classList.toggle("pointing", Boolean(street));
    if (street) this.tooltip.setContent(describe(street)).addTo(this.map);
    else this.tooltip.remove();
    this.highlights.repaint();
  }

  paintPicture(view) {
    if (!(this.tiles && this.map.hasLayer(this.tiles))) paintGround(view, this.city.areas);
    const scaled = { ...view, zoom: view.zoom + this.city.zoomLead };
    paintStreets(scaled, this.streets);
    paintLabels(scaled, this.city.streets);
  }

  paintHighlights(view) {
    const { context, size, x, y } = view;
    const { street, path = [], ends = [] } = this.chosen ?? {};
    if (path.length) {
      Object.assign(context, { fillStyle: colour("land"), globalAlpha: 0.62 });
      context.fillRect(0, 0, size.x, size.y); // the rest of the map steps back
    }
    paintLines(view, path.filter((piece) => piece.kind !== "false"), colour("chosen"), 3);
    paintArrows(view, paintLines(view, path.filter((piece) => piece.kind === "false"), colour("false"), 2.5), 10, 1);
    for (const each of [street, this.hovered].filter(Boolean)) {
      paintLines(view, [each], colour("land"), 8);
      paintLines(view, [each], colour(each.kind === "false" ? "false" : "chosen"), 4.5);
      paintArrows(view, [each], 16, 1);
    }
    context.fillStyle = colour("chosen");
    for (const point of ends.map((corner) => this.city.corners[corner])) {
      context.beginPath();
      context.arc(x(point), y(point), 5, 0, 2 * Math.PI);
      context.fill();
    }
  }
}
