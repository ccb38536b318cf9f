
// Gestures moves a viewport with the wheel, a drag or a pinch.
class Gestures {
  static dragThreshold = 4;

  // pointers has the last position of each button or finger that is down.
  pointers = new Map();
  // tap is the press that began the gesture, for as long as that could still be a click.
  tap = null;

  // onTap gets the element under a press that was neither a drag nor a pinch.
  // The second click of a double click is ignored, because the first has moved the drawing under the pointer.
  constructor(viewport, onTap) {
    this.viewport = viewport;
    viewport.canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    viewport.canvas.addEventListener("pointerdown", (event) => this.press(event));
    addEventListener("pointermove", (event) => this.move(event));
    addEventListener("pointercancel", (event) => this.pointers.delete(event.pointerId));
    addEventListener("pointerup", (event) => this.pointers.delete(event.pointerId));
    viewport.canvas.addEventListener("click", ({ detail: clicks }) => {
      if (this.tap && clicks < 2) onTap(this.tap.target);
      this.tap = null;
    });
  }

  position(event) {
    const { left, top } = this.viewport.size;
    return { x: event.clientX - left, y: event.clientY - top };
  }

  wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    // A pinch on a trackpad comes as small steps, with Ctrl held.
    const speed = event.ctrlKey ? 0.01 : 0.002;
    const { x, y } = this.position(event);
    this.viewport.zoom(Math.exp(-pixels * speed), x, y);
  }

  press(event) {
    if (event.button !== 0) return;
    this.pointers.set(event.pointerId, this.position(event));
    this.tap = this.pointers.size === 1 ? event : null;
  }

  move(event) {
    const from = this.pointers.get(event.pointerId);
    const to = this.position(event);
    if (!from || (this.tap && distance(from, to) <= Gestures.dragThreshold)) return;
    this.tap = null;
    this.pointers.set(event.pointerId, to);
    const other = [...this.pointers.values()].find((position) => position !== to);
    const share = 1 / this.pointers.size;
    this.viewport.pan((to.x - from.x) * share, (to.y - from.y) * share);
    if (other && distance(from, other) > 0) {
      this.viewport.zoom(distance(to, other) / distance(from, other), (to.x + other.x) / 2, (to.y + other.y) / 2);
    }
  }
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
