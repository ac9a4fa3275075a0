// A map on which the false streets that several runs share stand out from the rest.

import { colour, paintArrows, paintLines } from "../streets/paint.js";
import { StreetScene } from "../streets/street-scene.js";

const MANY = 300;

export class SharedScene extends StreetScene {
  constructor(pane, { real, own, shared }, actions) {
    super(pane, [...real, ...own, ...shared], actions);
    Object.assign(this, { real, own, shared });
  }

  paint(view) {
    this.pane.paintCity(view, this.real);
    const close = view.zoom + this.pane.city.zoomLead >= 15;
    const crowded = this.own.length > MANY;
    const own = paintLines(view, this.own, colour("false"), close || !crowded ? 1.2 : 0.8, crowded ? 0.4 : 0.85);
    if (close) paintArrows(view, own, 5, 1);
    const width = this.shared.length > MANY && !close ? 1.6 : 3;
    paintLines(view, this.shared, colour("land"), width + 2);
    paintArrows(view, paintLines(view, this.shared, colour("false"), width), 3.5 * width, 1);
  }
}
