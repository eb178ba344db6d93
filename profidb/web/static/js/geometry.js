// Boxes are [left, top, right, bottom]; outlines are lists of [x, y].

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const extent = ([left, top, right, bottom]) => [right - left, bottom - top];

export const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

export const around = ([x, y], width, height = width) => [
  x - width / 2,
  y - height / 2,
  x + width / 2,
  y + height / 2,
];

export const grow = ([left, top, right, bottom], by) => [left - by, top - by, right + by, bottom + by];

/** The square about a box's centre that holds it `times` over. */
export const squareAround = (box, times = 1) => around(centre(box), Math.max(...extent(box)) * times);

export function bounds(points) {
  const widen = (box, [x, y]) => [
    Math.min(box[0], x),
    Math.min(box[1], y),
    Math.max(box[2], x),
    Math.max(box[3], y),
  ];
  return points.reduce(widen, [Infinity, Infinity, -Infinity, -Infinity]);
}

const sides = (outline) => outline.map((point, index) => [outline.at(index - 1), point]);

export const perimeter = (outline) => sides(outline).reduce((sum, [[x, y], [u, v]]) => sum + Math.hypot(u - x, v - y), 0);

/** The area within an outline. */
export const enclosed = (outline) => Math.abs(sides(outline).reduce((sum, [[x, y], [u, v]]) => sum + x * v - u * y, 0)) / 2;

/** A ray from a point that is inside crosses the outline an odd number of times. */
export const contains = (outline, [px, py]) =>
  sides(outline).filter(([[x, y], [u, v]]) => y > py !== v > py && px < x + ((u - x) * (py - y)) / (v - y)).length % 2 === 1;

/** Moves and scales points as box `from` must be to become box `to`. */
export function mapped(points, from, to) {
  const [[width, height], [newWidth, newHeight]] = [extent(from), extent(to)];
  return points.map(([x, y]) => [
    to[0] + ((x - from[0]) * newWidth) / (width || 1),
    to[1] + ((y - from[1]) * newHeight) / (height || 1),
  ]);
}

export function turned(points, degrees) {
  const [cx, cy] = centre(bounds(points));
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  return points.map(([x, y]) => [cx + (x - cx) * cos - (y - cy) * sin, cy + (x - cx) * sin + (y - cy) * cos]);
}

/** Shifts a box, stopping at the edges of an area of `size`. */
export function shifted([left, top, right, bottom], dx, dy, [width, height]) {
  [dx, dy] = [clamp(dx, -left, width - right), clamp(dy, -top, height - bottom)];
  return [left + dx, top + dy, right + dx, bottom + dy];
}

// An outline that bends less than this at a corner is a curve there, which extraction had cut into chords.
const SHARP_BEND = (42 * Math.PI) / 180;

/** An outline as SVG path data, with its curves rounded again. */
export function pathData(outline) {
  const at = (index) => outline.at(index % outline.length);
  const handles = outline.map(([x, y], index) => {
    const [before, after] = [at(index - 1), at(index + 1)];
    const [ax, ay, bx, by] = [x - before[0], y - before[1], after[0] - x, after[1] - y];
    const [a, b] = [Math.hypot(ax, ay), Math.hypot(bx, by)];
    if (ax * bx + ay * by <= a * b * Math.cos(SHARP_BEND)) return [0, 0];
    // The longer side sets the direction and the shorter the reach, so that straight edges do not bulge.
    const reach = Math.min(a, b) / 3 / Math.hypot(ax + bx, ay + by);
    return [(ax + bx) * reach, (ay + by) * reach];
  });
  const curves = outline.map(([x, y], index) => {
    const next = (index + 1) % outline.length;
    const [[u, v], [dx, dy], [du, dv]] = [outline[next], handles[index], handles[next]];
    return `C${x + dx} ${y + dy} ${u - du} ${v - dv} ${u} ${v}`;
  });
  return `M${outline[0]}${curves.join("")}z`;
}

export const rectAttributes = (box) => ({
  x: box[0],
  y: box[1],
  width: extent(box)[0],
  height: extent(box)[1],
});

export const viewBox = (box) => [box[0], box[1], ...extent(box)].join(" ");
