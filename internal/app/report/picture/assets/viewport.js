
// A Viewport pans and zooms a scene within its canvas.
class Viewport {
  static margin = 16;
  static maxScale = 3;
  static maxFitScale = 1.25;
  // At this scale the smallest text is 10 px high.
  static legibleScale = 0.96;

  x = 0;
  y = 0;
  scale = 1;
  // reframe repeats the last fit or reveal, for a canvas of a new size. It is null once the reader has panned or zoomed.
  reframe = null;

  constructor(canvas, scene) {
    this.canvas = canvas;
    this.scene = scene;
    new ResizeObserver(() => this.reframe?.()).observe(canvas);
  }

  get size() {
    return this.canvas.getBoundingClientRect();
  }

  // measure is called when the scene has new content.
  measure() {
    this.bounds = this.scene.getBBox();
  }

  pan(dx, dy) {
    this.reframe = null;
    this.place(this.x + dx, this.y + dy, this.scale);
  }

  // zoom keeps the point at (x, y) of the canvas where it is.
  zoom(factor, x = this.size.width / 2, y = this.size.height / 2) {
    const scale = clamp(this.scale * factor, this.scaleToFit(this.bounds) / 2, Viewport.maxScale);
    const change = scale / this.scale;
    this.reframe = null;
    this.place(x - (x - this.x) * change, y - (y - this.y) * change, scale);
  }

  scaleToFit(area) {
    const room = 2 * Viewport.margin;
    return clamp(Math.min((this.size.width - room) / area.width, (this.size.height - room) / area.height), 0.001, Viewport.maxFitScale);
  }

  // legibleRoom is the size of the largest area that the canvas shows with legible text.
  get legibleRoom() {
    const room = (length) => (this.size[length] - 2 * Viewport.margin) / Viewport.legibleScale;
    return { width: room("width"), height: room("height") };
  }

  // fit shows everything, however small.
  fit() {
    this.reframe = () => this.frame(this.bounds, this.bounds, this.scaleToFit(this.bounds));
    this.reframe();
  }

  // reveal shows as much of an area as it can with legible text, around its heart.
  reveal(area, heart) {
    this.reframe = () => this.frame(area, heart, Math.max(this.scaleToFit(area), Viewport.legibleScale));
    this.reframe();
  }

  frame(area, heart, scale) {
    const offset = (start, length) => {
      const room = this.size[length];
      const centred = (rect) => room / 2 - (rect[start] + rect[length] / 2) * scale;
      const spare = Math.max(0, (area[length] * scale - room) / 2 + Viewport.margin);
      return clamp(centred(heart), centred(area) - spare, centred(area) + spare);
    };
    this.place(offset("x", "width"), offset("y", "height"), scale);
  }

  // follow pans no further than it must to show an area.
  follow(area) {
    const { margin } = Viewport;
    const offset = (start, length) =>
      clamp(this[start], margin - area[start] * this.scale, this.size[length] - margin - (area[start] + area[length]) * this.scale);
    const [dx, dy] = [offset("x", "width") - this.x, offset("y", "height") - this.y];
    if (dx || dy) this.pan(dx, dy);
  }

  place(x, y, scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }
}

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
