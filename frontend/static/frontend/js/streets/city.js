// The true map, ready to draw: every place is projected once, at zoom 0.

export const DIRECTIONS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];
const CURVE_PIECES = 24;
const MANHATTAN_BLOCK = 6.8e-4; // the median street, in pixels at zoom 0

export const project = (place) => L.CRS.EPSG3857.latLngToPoint(L.latLng(place), 0);
export const unproject = (point) => L.CRS.EPSG3857.pointToLatLng(point, 0);
export const shape = (points) => ({ points, box: L.bounds(points) });
const slot = (origin, direction) => origin * 8 + direction;
export const bySlot = (streets) => new Map(streets.map((s) => [slot(s.origin, s.direction), s]));

// The streets that a ride drives along, as far as they exist.
export function drive(slots, origin, turns) {
  const path = [];
  for (const turn of turns) {
    const street = slots.get(slot(path.at(-1)?.target ?? origin, Number(turn)));
    if (!street) break;
    path.push(street);
  }
  return path;
}

// A cubic Bézier curve between two points, by way of two places.
export function curve(start, bends, end) {
  const controls = [start, ...bends.map(project), end];
  const points = Array.from({ length: CURVE_PIECES + 1 }, (_, piece) => {
    const t = piece / CURVE_PIECES;
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
    const mix = (axis) => controls.reduce((sum, point, i) => sum + point[axis] * weights[i], 0);
    return L.point(mix("x"), mix("y"));
  });
  return shape(points);
}

export class City {
  constructor({ ids, points, streets, names, scenery }) {
    this.ids = ids;
    this.corners = points.map(project);
    this.bounds = L.latLngBounds(points);
    this.credit = scenery.credit;
    this.schematic = scenery.schematic;
    this.areas = {};
    for (const kind of ["land", "parks", "buildings"]) {
      this.areas[kind] = scenery[kind].map((rings) => rings.map((ring) => shape(ring.map(project))));
    }
    this.namesAt = points.map(() => new Set());
    this.streets = streets.map(([origin, direction, target, nameNumber]) => {
      const name = names[nameNumber];
      if (name) for (const end of [origin, target]) this.namesAt[end].add(name.split(" / ")[0]);
      const line = shape([this.corners[origin], this.corners[target]]);
      return { kind: "true", origin, direction, target, name, ...line };
    });
    this.slots = bySlot(this.streets);
    // Line widths, arrows and labels follow the size of a block on screen. Blocks twice as long as
    // Manhattan's get each look one zoom level sooner.
    const lengths = Float64Array.from(this.streets, ({ points: [from, to] }) => from.distanceTo(to)).sort();
    this.zoomLead = Math.trunc(Math.log2((lengths[lengths.length >> 1] || MANHATTAN_BLOCK) / MANHATTAN_BLOCK));
  }

  follow({ ends, turns }) {
    return drive(this.slots, ends[0], turns);
  }

  cornerName(corner) {
    const names = [...this.namesAt[corner]];
    return names.length ? names.slice(0, 2).join(" & ") : `intersection ${this.ids[corner]}`;
  }

  key(street) {
    return `${this.ids[street.origin]}-${DIRECTIONS[street.direction]}`;
  }
}

// The street nearest to a point, within `reach`. A false street wins a close call.
export function nearestStreet(streets, point, reach) {
  let best = null;
  let least = reach;
  for (const street of streets) {
    const { min, max } = street.box;
    if (point.x < min.x - reach || point.x > max.x + reach) continue;
    if (point.y < min.y - reach || point.y > max.y + reach) continue;
    const head = street.isFalse ? reach / 4 : 0;
    for (let i = 1; i < street.points.length; i++) {
      const [from, to] = [street.points[i - 1], street.points[i]];
      const distance = L.LineUtil.pointToSegmentDistance(point, from, to) - head;
      if (distance < least) [best, least] = [street, distance];
    }
  }
  return best;
}
