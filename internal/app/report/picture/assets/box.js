
// A Box is the drawing of an object, of a stack of them, or of a part.
class Box {
  constructor(node, { objects, opens }) {
    Object.assign(this, { node, objects, opens });
    const [heading, ...lines] = node.querySelectorAll("text");
    this.lines = lines;
    this.usualNames = lines.map((line) => line.textContent);
    const { e: x, f: y } = node.transform.baseVal[0].matrix;
    const face = node.querySelector(".face");
    // home is where the layout put the box, and outline is where it is now.
    this.home = new DOMRect(x, y, Number(face.getAttribute("width")), Number(face.getAttribute("height")));
    this.outline = this.home;
    // named has the objects that the box stands for now: all of them, or those that it was lit for.
    this.named = objects;
    this.heading = heading.textContent;
    node.role = "button";
    node.tabIndex = -1;
    this.write(this.usualNames);
  }

  // light marks the box, and has a stack name the members that matter now.
  light(members) {
    this.node.classList.add("lit");
    this.named = members;
    if (this.opens || this.objects.length === 1) return;
    const room = this.lines.length;
    const names = members.map((object) => object.label);
    if (names.length > room) names.splice(room - 1, Infinity, `and ${names.length - room + 1} more`);
    this.write(names);
  }

  reset() {
    this.node.classList.remove("lit", "chosen");
    this.named = this.objects;
    this.write(this.usualNames);
  }

  moveTo({ x, y }) {
    this.outline = new DOMRect(x, y, this.home.width, this.home.height);
    this.node.setAttribute("transform", `translate(${x} ${y})`);
  }

  write(names) {
    this.lines.forEach((line, i) => (line.textContent = names[i] ?? ""));
    this.node.ariaLabel = `${this.heading}: ${names.join(", ")}`;
  }
}

function extent(boxes) {
  return boxes.map((box) => box.outline).reduce((a, b) => {
    const x = Math.min(a.x, b.x);
    const y = Math.min(a.y, b.y);
    return new DOMRect(x, y, Math.max(a.right, b.right) - x, Math.max(a.bottom, b.bottom) - y);
  });
}
