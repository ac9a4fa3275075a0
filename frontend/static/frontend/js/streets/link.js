// Keep two Leaflet maps on the same view, whichever one is moved.

export function linkMaps(first, second) {
  const zooming = new Set();
  let copying = false;

  function copy(target, center, zoom, animate) {
    const apart = target.project(center).distanceTo(target.project(target.getCenter()));
    if (copying || (zoom === target.getZoom() && apart < 0.75)) return;
    copying = true;
    target.setView(center, zoom, { animate });
    copying = false;
  }

  for (const [map, other] of [[first, second], [second, first]]) {
    // A zoom is copied once, as it begins, so that the two animate together.
    map.on("zoomanim", ({ center, zoom }) => {
      if (!zooming.size) copy(other, center, zoom, true);
      zooming.add(map);
    });
    map.on("zoomend", () => zooming.delete(map));
    map.on("move moveend", () => {
      if (!zooming.size) copy(other, map.getCenter(), map.getZoom(), false);
    });
  }
}
