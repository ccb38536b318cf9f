
const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const zoomStep = 1.5;
const panStep = 80;

// listenToKeys lets the keyboard do all that the pointer can.
function listenToKeys(page) {
  // A handler returns true for a key that it has used.
  const on = (target, handle) =>
    target.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing && handle(page, event)) event.preventDefault();
    });
  on(page.searchField, searchKey);
  on(page.panel.root, listKey);
  on(page.viewport.canvas, boxKey);
  on(window, pageKey);
}

function searchKey({ panel, searchField }, { key }) {
  const [first] = panel.links;
  const opens = key === "Enter" && searchField.value.trim() !== "";
  if (!first || (!opens && key !== "ArrowDown")) return false;
  first.focus();
  if (opens) first.click();
  return true;
}

function listKey({ panel, searchField }, { key, target }) {
  const step = directions[key]?.[1];
  if (!step) return false;
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = panel.links.filter((link) => target.compareDocumentPosition(link) & side);
  (step > 0 ? beyond[0] : (beyond.at(-1) ?? searchField))?.focus();
  return true;
}

function boxKey(page, { key, shiftKey, target }) {
  const box = page.scene.boxAt(target);
  if (!box) return false;
  if (key === "Enter" || key === " ") page.open(box);
  else if (key in directions && !shiftKey) nearest(box, page.scene.shownBoxes, directions[key])?.node.focus({ preventScroll: true });
  else return false;
  return true;
}

function pageKey(page, { key, target, defaultPrevented }) {
  if (key === "Escape") page.stepOut();
  else if (defaultPrevented || target === page.searchField) return false;
  else if (key === "/") page.searchField.select();
  else if (key === "+" || key === "=") page.viewport.zoom(zoomStep);
  else if (key === "-") page.viewport.zoom(1 / zoomStep);
  else if (key === "0") page.fit();
  else if (key in directions) page.viewport.pan(...directions[key].map((sign) => -sign * panStep));
  else return false;
  return true;
}

// nearest finds the next box up or down a column, or the closest in the next column, so that every box can be reached.
function nearest(from, boxes, [dx, dy]) {
  const across = (box) => box.outline.x - from.outline.x;
  const down = (box) => box.outline.y - from.outline.y;
  return boxes
    .filter((box) => (dx ? across(box) * dx > 0 : across(box) === 0 && down(box) * dy > 0))
    .sort((a, b) => Math.abs(across(a)) - Math.abs(across(b)) || Math.abs(down(a)) - Math.abs(down(b)))[0];
}
