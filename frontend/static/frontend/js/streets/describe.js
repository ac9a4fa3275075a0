// The words for a street: in a tooltip, and in the inspector under the maps.

import { count, element } from "../dom.js";
import { DIRECTIONS } from "./city.js";

const COMPASS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"];

function heading(street) {
  const way = COMPASS[street.direction];
  if (street.kind === "false") return element("strong", "false-ink", `False street, labelled ${way}`);
  const name = element("strong", "", street.name || "Unnamed street");
  return element("span", "", name, `, ${way}${street.kind === "unvisited" ? ", unvisited" : ""}`);
}

function route(city, { origin, target }) {
  const end = origin === target ? "back to itself" : `to ${city.cornerName(target)}`;
  return `From ${city.cornerName(origin)} ${end}.`;
}

function need({ ride, turn }, numberedBy) {
  const which = numberedBy === "line" ? `the ride on line ${count(ride.number)}` : `ride ${count(ride.number)}`;
  return `Needed by ${which}, at turn ${turn + 1} of ${ride.turns.length}`;
}

export function summary(city, street, numberedBy) {
  const lines = [heading(street), route(city, street)];
  if (street.ride) lines.push(element("small", "", `${need(street, numberedBy)}. Click to follow it.`));
  return element("div", "", ...lines.map((line) => element("p", "", line)));
}

function onTheTrueMap(city, ride) {
  const real = city.follow(ride);
  if (real.length < ride.turns.length) return `On the true map, its turn ${real.length + 1} is illegal.`;
  const stop = real.at(-1).target;
  if (stop !== ride.ends[1]) return `On the true map, it ends at ${city.cornerName(stop)} instead.`;
  return "This ride is valid on the true map, but false streets from earlier rides had taken its way.";
}

export function details(city, street, path, numberedBy) {
  const lines = [element("p", "", heading(street), ". ", route(city, street))];
  if (!street.ride) return lines;
  const { ends, turns, fitted } = street.ride;
  const [origin, destination] = ends.map((corner) => city.cornerName(corner));
  const fate = fitted < turns.length ? ` No street could be found for its turn ${fitted + 1}.` : "";
  const words = [...turns].map((turn, i) => {
    const kind = i === street.turn ? "false this" : (path[i]?.kind ?? "unplaced");
    return element("span", kind, DIRECTIONS[turn]);
  });
  return [
    ...lines,
    element("p", "", `${need(street, numberedBy)}, on its way from ${origin} to ${destination}.`),
    element("p", "", onTheTrueMap(city, street.ride), fate),
    element("div", "turns", ...words),
  ];
}
