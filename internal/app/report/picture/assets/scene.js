
// A Scene is the drawing of one view, which can pick some objects and edges out.
class Scene {
  static edgeColours = { apply: "#64748b", readiness: "#2563eb", loop: "#dc2626" };

  lit = [];
  litEdges = [];
  // gathered is set while the neighbours of one box are moved next to it, and all else is hidden.
  gathered = false;

  constructor(view, template) {
    const figure = document.importNode(template.content, true);
    const layer = (name) => [...figure.querySelector(name).children];
    this.view = view;
    this.root = figure.querySelector(".drawing");
    this.legend = layer(".legend");
    this.labels = layer(".labels");
    this.boxes = layer(".boxes").map((node, i) => new Box(node, view.boxes[i]));
    this.boxOf = new Map(this.boxes.flatMap((box) => box.objects.map((object) => [object, box])));
    this.arrowOf = new Map(layer(".arrows").flatMap((arrow, i) => view.arrows[i].map((edge) => [edge, arrow])));
    // The edges that are drawn on demand go under the labels and boxes, so that they cross no text.
    this.unfolded = document.createElementNS(this.root.namespaceURI, "g");
    this.unfolded.classList.add("unfolded");
    figure.querySelector(".labels").before(this.unfolded);
  }

  get shownBoxes() {
    return this.gathered ? this.lit : this.boxes;
  }

  boxAt(node) {
    return this.boxes.find((box) => box.node.contains(node));
  }

  // first is where a reader starts: the middle of the leftmost column of the view's own boxes.
  get first() {
    const own = this.view.members?.map((object) => this.boxOf.get(object)) ?? this.boxes;
    const left = own.reduce((x, box) => Math.min(x, box.outline.x), Infinity);
    const column = [...new Set(own)].filter((box) => box.outline.x === left).sort((a, b) => a.outline.y - b.outline.y);
    return column[Math.floor((column.length - 1) / 2)];
  }

  // setTabStop makes one box the place where Tab enters the drawing.
  setTabStop(box) {
    if (this.tabStop) this.tabStop.node.tabIndex = -1;
    this.tabStop = box;
    if (box) box.node.tabIndex = 0;
  }

  // highlight dims all but some objects, some edges and their ends, and returns the boxes
  // that stay lit, those of the chosen objects first. If none of the objects is drawn, it dims nothing.
  highlight(chosen, edges) {
    for (const box of this.lit) box.reset();
    const drawn = (object) => this.boxOf.has(object);
    edges = edges.filter((edge) => drawn(edge.from) && drawn(edge.to));
    const members = Map.groupBy([...new Set([...chosen, ...endsOf(edges)])].filter(drawn), (object) => this.boxOf.get(object));
    members.forEach((objects, box) => box.light(objects));
    for (const object of chosen) this.boxOf.get(object)?.node.classList.add("chosen");
    this.litEdges = edges;
    this.lightEdges();
    this.root.classList.toggle("dimmed", members.size > 0);
    this.lit = [...members.keys()];
    return this.lit;
  }

  // gather moves the neighbours of a highlighted object next to it, unless they fit in room where they are.
  gather(object, room) {
    const { width, height } = extent(this.lit);
    if (this.lit.length === 1 || (width <= room.width && height <= room.height)) return;
    const [centre, ...neighbours] = this.lit;
    const waitedFor = new Set(object.dependencies.map((edge) => this.boxOf.get(edge.to)));
    const { earlier = [], later = [] } = Object.groupBy(neighbours, (box) => (waitedFor.has(box) ? "earlier" : "later"));
    gatherAround(centre, earlier, later, room);
    this.setGathered(true);
  }

  // scatter undoes gather.
  scatter() {
    if (!this.gathered) return;
    for (const box of this.lit) box.moveTo(box.home);
    this.setGathered(false);
  }

  setGathered(gathered) {
    this.gathered = gathered;
    this.root.classList.toggle("gathered", gathered);
    this.lightEdges();
  }

  lightEdges() {
    for (const marked of this.root.querySelectorAll(":is(.arrows, .labels) > .lit")) marked.classList.remove("lit");
    const unfolded = new Map();
    for (const edge of this.litEdges) {
      const arrow = !this.gathered && this.arrowOf.get(edge);
      if (arrow) {
        arrow.classList.add("lit");
        arrow.parentNode.append(arrow); // above the dimmed ones on its trunk
        this.labels[arrow.dataset.label].classList.add("lit");
      } else {
        const path = this.unfold(edge);
        unfolded.set(path.outerHTML, path); // the members of a stack give the same path
      }
    }
    this.unfolded.replaceChildren(...unfolded.values());
  }

  // unfold draws an edge that has no arrow of its own. Like an arrow, it starts at its head.
  unfold(edge) {
    const head = this.boxOf.get(edge.to).outline;
    const tail = this.boxOf.get(edge.from).outline;
    const bend = this.gathered ? gatherGap.across / 2 : 120;
    const [headX, headBend] = head.x < tail.x ? [head.right, bend] : [head.x, -bend];
    const [tailX, tailBend] = head.x <= tail.x ? [tail.x, -bend] : [tail.right, bend];
    const headY = head.y + head.height / 2;
    const tailY = tail.y + tail.height / 2;
    const look = edge.loop ? "loop" : edge.holds === "ready" ? "readiness" : "apply";
    const path = document.createElementNS(this.root.namespaceURI, "path");
    path.setAttribute("d", `M${headX} ${headY}C${headX + headBend} ${headY} ${tailX + tailBend} ${tailY} ${tailX} ${tailY}`);
    path.setAttribute("fill", "none");
    path.setAttribute("stroke", Scene.edgeColours[look]);
    path.setAttribute("stroke-dasharray", edge.hard ? "none" : "4 3");
    path.setAttribute("marker-start", `url(#${look})`);
    return path;
  }
}
