// Where the numbers of corresponding objects go: each on its own object, and none on another number.

import { bounds, extent, grow } from "../geometry.js";

const SAMPLES = 11; // across an object

function contains(outline, [x, y]) {
  let inside = false;
  outline.forEach(([ax, ay], index) => {
    const [bx, by] = outline.at(index - 1);
    if (ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay)) inside = !inside;
  });
  return inside;
}

function distanceTo(outline, [x, y]) {
  return outline.reduce((least, [ax, ay], index) => {
    const [dx, dy] = [outline.at(index - 1)[0] - ax, outline.at(index - 1)[1] - ay];
    const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
    return Math.min(least, Math.hypot(ax + along * dx - x, ay + along * dy - y));
  }, Infinity);
}

/** The point deepest in what shows of an object. A centroid may lie in a hole, or on an object inside it. */
function anchorOf(object, objects) {
  const box = bounds(object.outline);
  const [width, height] = extent(box);
  const covering = objects.filter((other) => other.area < object.area && other.outline.some((point) => contains(object.outline, point)));
  let [best, depth] = [object.outline[0], 0];
  for (let cell = 0; cell < SAMPLES ** 2; cell++) {
    const point = [box[0] + (((cell % SAMPLES) + 0.5) * width) / SAMPLES, box[1] + ((Math.floor(cell / SAMPLES) + 0.5) * height) / SAMPLES];
    if (!contains(object.outline, point) || covering.some(({ outline }) => contains(outline, point))) continue;
    const clear = Math.min(...[object, ...covering].map(({ outline }) => distanceTo(outline, point)));
    if (clear > depth) [best, depth] = [point, clear];
  }
  return best;
}

/** For each of the `numbered` objects, {anchor, at}. Where the two differ, a line must join them. */
export function placeNumbers(numbered, objects, view, radius) {
  const anchors = numbered.map((object) => anchorOf(object, objects));
  const room = grow(view, -radius);
  const placed = [];
  const apart = (points, [x, y], by) => points.every(([u, v]) => Math.hypot(x - u, y - v) >= by);
  const inView = ([x, y]) => room[0] <= x && x <= room[2] && room[1] <= y && y <= room[3];

  return anchors.map((anchor, index) => {
    const others = anchors.toSpliced(index, 1);
    const isFree = (point) => inView(point) && apart(placed, point, 2.15 * radius) && apart(others, point, 1.3 * radius);
    // A number would hide an object that is smaller than itself.
    const hides = Math.max(...extent(bounds(numbered[index].outline))) < 2.5 * radius;
    let at = !hides && isFree(anchor) ? anchor : null;
    for (let step = 0; !at && step < 4000; step++) {
      const [reach, angle] = [radius * (2.2 + 0.7 * Math.sqrt(step)), step * 2.4 - Math.PI / 2]; // a sunflower's spiral
      const point = [anchor[0] + reach * Math.cos(angle), anchor[1] + reach * Math.sin(angle)];
      if (isFree(point)) at = point;
    }
    placed.push(at ?? anchor);
    return { anchor, at: at ?? anchor };
  });
}
