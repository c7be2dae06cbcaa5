// Finds the way to a tapped cell, over the walls and the boxes that the player knows of.

const STEPS = [[-1, 0], [0, 1], [1, 0], [0, -1], [-1, 1], [1, 1], [1, -1], [-1, -1]];

/** Returns whether a cell can be walked on. Hiders may not enter the yard. */
function walkable({ ground, role }, { boxes = [] }) {
  const open = role === "hider" ? ".+o" : ".+o~";
  const isBox = (row, col) => boxes.some(([top, left, bottom, right]) => row >= top && row <= bottom && col >= left && col <= right);
  return (row, col) => open.includes(ground[row]?.[col] ?? "X") && !isBox(row, col);
}

/** A breadth-first search. It maps each reachable cell, as text, to the cell and its number of steps. */
function search(start, isFree) {
  const found = new Map([[`${start}`, { cell: start, steps: 0 }]]);
  for (const { cell: [row, col], steps } of found.values()) {
    for (const [down, across] of STEPS) {
      const cell = [row + down, col + across];
      const isSqueezed = !isFree(row + down, col) && !isFree(row, col + across);
      if (!found.has(`${cell}`) && isFree(...cell) && !isSqueezed) found.set(`${cell}`, { cell, steps: steps + 1 });
    }
  }
  return found;
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Route {
  /** It leads to `target`, or to the nearest cell that can be reached. */
  constructor(setup, frame, target) {
    const isFree = walkable(setup, frame);
    const reachable = [...search(frame.place, isFree).values()].map(({ cell }) => cell);
    this.goal = reachable.reduce((best, cell) => (distance(cell, target) < distance(best, target) ? cell : best));
    this.toGoal = search(this.goal, isFree);
  }

  /** The one of these offsets that gets closest to the goal, or undefined if none gets closer. */
  bestOffset(place, offsets) {
    const cellAfter = ([down, across]) => [place[0] + down, place[1] + across];
    const steps = (offset) => this.toGoal.get(`${cellAfter(offset)}`)?.steps ?? Infinity;
    const direct = (offset) => distance(cellAfter(offset), this.goal);
    return offsets.filter((offset) => steps(offset) < steps([0, 0])).sort((a, b) => steps(a) - steps(b) || direct(a) - direct(b))[0];
  }
}
