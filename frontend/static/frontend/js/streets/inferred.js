// The maps that the two methods infer. A "need" is a ride, and the turn at which it takes a street.

import { bySlot, curve, drive } from "./city.js";

class InferredCity {
  constructor(city, used, falseStreets) {
    const real = city.streets.map((street, i) => (used[i] ? street : { ...street, kind: "unvisited" }));
    this.streets = [...real, ...falseStreets];
    this.slots = bySlot(this.streets); // a false street displaces the true one in its slot
  }

  follow({ ends, turns, fitted }) {
    return drive(this.slots, ends[0], turns.slice(0, fitted));
  }
}

function falseStreet(city, [origin, direction, target], bends) {
  return { kind: "false", isFalse: true, origin, direction, target, ...curve(city.corners[origin], bends, city.corners[target]) };
}

export class ReconstructedCity extends InferredCity {
  constructor(city, { used, falseStreets, bends, rides, shuffles, recurrences }) {
    const streets = falseStreets.map((row, i) => ({
      ...falseStreet(city, row, bends[i]),
      need: { ride: rides[row[3]], turn: row[4] },
      stability: shuffles ? { shuffles, recurrences: recurrences[i] } : null,
    }));
    // In the order in which they were added: the early ones owe least to other false streets.
    streets.sort((a, b) => a.need.ride.number - b.need.ride.number || a.need.turn - b.need.turn);
    super(city, used, streets);
  }
}

export class EvidencedCity extends InferredCity {
  constructor(city, { used, falseStreets, bends }, url) {
    const streets = falseStreets.map((row, i) => {
      const [support, against, bar, rivals, backed] = row.slice(3);
      const ridesUrl = url.replace(/\.json$/, `/${i}.json`);
      return { ...falseStreet(city, row, bends[i]), kind: backed ? "false" : "doubtful", support, against, bar, rivals, ridesUrl };
    });
    super(city, used, streets);
    this.supports = [...new Set(streets.map(({ support }) => support))].sort((a, b) => a - b);
  }
}
