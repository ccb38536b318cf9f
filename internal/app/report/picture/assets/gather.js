
const gatherGap = { across: 56, down: 8 };

// gatherAround moves the neighbours of a box next to it. The box itself does not move.
// They go in a column on either side, or where that would be wider than room, above and below it.
function gatherAround(centre, earlier, later, room) {
  const { x, y, right, bottom, width, height } = centre.home;
  const sideWidth = (boxes) => Math.max(0, ...boxes.map((box) => box.home.width + gatherGap.across));
  if (sideWidth(earlier) + width + sideWidth(later) <= room.width) {
    const top = (boxes) => y + (height + gatherGap.down - columnHeight(boxes)) / 2;
    placeColumn(earlier, x - sideWidth(earlier), top(earlier));
    placeColumn(later, right + gatherGap.across, top(later));
  } else {
    placeColumn(earlier, x, y - columnHeight(earlier));
    placeColumn(later, x, bottom + gatherGap.down);
  }
}

const columnHeight = (boxes) => boxes.reduce((sum, box) => sum + box.home.height + gatherGap.down, 0);

function placeColumn(boxes, x, y) {
  for (const box of boxes.toSorted((a, b) => a.home.x - b.home.x || a.home.y - b.home.y)) {
    box.moveTo({ x, y });
    y += box.home.height + gatherGap.down;
  }
}
