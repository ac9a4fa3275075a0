// The words under the boards.

import { inPercent } from "./board.js";
import { BLACK, legalCount, topMovesRight } from "./positions.js";

const player = (colour) => (colour === BLACK ? "Black" : "White");
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export function story({ moves, move, original: position }) {
  if (!move) return "The start. Black moves first.";
  const played = `Move ${move} of ${moves.length}: ${player(position.mover)} played ${moves[move - 1]}.`;
  if (!legalCount(position)) {
    const [black, white] = [1, 2].map((colour) => position.discs.filter((disc) => disc === colour).length);
    return `${played} The game is over, with ${black} black discs and ${white} white.`;
  }
  if (position.next !== position.mover) return played;
  return `${played} ${player(3 - position.mover)} has no move and must pass.`;
}

export function finding({ world, move, position, original, flips, dependence, editable }) {
  if (!position.view) {
    return move
      ? "The model is never shown this last move, so there is nothing to read."
      : "The model has no start token, so it says nothing yet. Play a move on the left.";
  }
  if (dependence) {
    const name = world.cells[dependence.square];
    const size = (each) => Math.abs(each.chance - dependence.chance);
    const names = (cells) => listed(cells.map(({ cell }) => world.cells[cell]));
    const strongest = dependence.cells.filter((each) => size(each) >= 0.005).sort((a, b) => size(b) - size(a));
    const deciding = dependence.cells.filter((each) => each.matters);
    const moved = strongest.length ? `Flipping ${names(strongest.slice(0, 3))} changes that most` : "No one flip changes that";
    const rules = deciding.length ? `it hangs on ${names(deciding)}` : "no one disc decides it";
    return `It plays ${name} with probability ${inPercent(dependence.chance)}. ${moved}; each disc shows its change, in points. By the rules, ${rules}.`;
  }
  if (flips.length) {
    const flipped = `You flipped ${listed(flips.map((square) => world.cells[square]))} in its mind.`;
    if (!legalCount(position)) return `${flipped} The altered board has no legal move.`;
    const shift = (square) => [original, position].map(({ view }) => inPercent(view.chances[square])).join(" → ");
    const changes = [["opens", position, original], ["closes", original, position]].flatMap(([verb, has, lacks]) => {
      const moves = world.cells.flatMap((name, s) => (has.legal[s] && !lacks.legal[s] ? `${name} (${shift(s)})` : []));
      return moves.length ? `${verb} ${listed(moves)}` : [];
    });
    const rules = changes.length ? `By the rules, that ${changes.join(", and ")}.` : "By the rules, that changes no move.";
    const right = topMovesRight(position, position.view.chances);
    return `${flipped} ${rules} Its top moves include ${right} of the ${counted(legalCount(position), "legal move")}.`;
  }
  const invitation = "Play on the left board, or step with the arrow keys.";
  if (!editable) return `${invitation} Flipping discs needs the analysis “Edit its board”.`;
  return `${invitation} On the right, choose a disc to flip it in the model's mind, or a move to see which discs it depends on.`;
}

export function trueNote({ position }) {
  const legal = legalCount(position);
  return legal ? `${player(position.next)} to play, ${counted(legal, "legal move")}` : "No legal move";
}

export function modelNote({ position: { discs, view } }) {
  if (!view) return "";
  const wrong = discs.filter((disc, square) => disc !== view.discs[square]).length;
  return wrong ? `${counted(wrong, "square")} wrong` : "All 64 squares right";
}

export function worstLabel({ fault, size, shown, move }) {
  const what = fault === "wrong_cells" ? `${counted(size, "square")} wrong` : `${inPercent(size)} on illegal moves`;
  return `${what} (game ${shown + 1}, move ${move})`;
}
