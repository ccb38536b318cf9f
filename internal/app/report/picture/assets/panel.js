
// A Panel lists parts, objects or cycles, or the edges of one object. Each entry is a link.
class Panel {
  static longestList = 500;

  static howToRead = {
    apply: "An arrow points at what an object waits for. The left goes first.",
    delete: "This is the order of a delete. An arrow points at what must be gone first. The left is deleted first.",
  };

  static howToReadOverview = {
    apply: "An arrow points at a box that holds something that this one waits for.",
    delete: "This is the order of a delete. An arrow points at a box that holds something that must be gone first.",
  };

  static edgeTitles = { apply: ["Waits for", "Waited for by"], delete: ["Deleted after", "Deleted before"] };

  // hrefOf gives the address of a place, which is in the present view unless it names another.
  constructor(root, model, hrefOf) {
    Object.assign(this, { root, model, hrefOf });
  }

  showView(view) {
    const { whole, parts } = this.model;
    if (view === whole) this.showWhole();
    else if (parts.includes(view)) this.showPart(view);
    else this.showOverview();
  }

  get order() {
    return this.model.deleting ? "delete" : "apply";
  }

  showWhole() {
    const { cycles, objects } = this.model;
    this.show(element("p", "faint", Panel.howToRead[this.order]), ...cycles.map((_, i) => this.cycleSection(i + 1)), this.objectSection("Objects", objects));
  }

  showOverview() {
    this.show(
      element("p", "faint", Panel.howToReadOverview[this.order], " Two boxes can wait for each other. Open a box to see all that it waits for, and why."),
      this.partSection("Contents", this.model.parts),
    );
  }

  // showPart lists every other part that a part has an edge with, whether or not the overview has an arrow for it.
  showPart(part) {
    const [earlier, later] = Panel.edgeTitles[this.order];
    const byOtherPart = (side, end) => {
      const crossing = part.members.flatMap((object) => object[side]).filter((edge) => edge[end].part !== part);
      return [...Map.groupBy(crossing, (edge) => edge[end].part)];
    };
    const toCard = ([other, edges]) => this.partCard(other, ...describeReasons(edges));
    const sections = [
      this.section(earlier, byOtherPart("dependencies", "to"), toCard),
      this.section(later, byOtherPart("dependants", "from"), toCard),
      this.objectSection("Objects", part.members),
    ];
    this.show(element("h3", "", part.name), this.counts(sections), element("p", "faint", Panel.howToRead[this.order]), ...sections);
  }

  showMatches(parts, objects) {
    this.show(parts.length > 0 ? this.partSection("In the overview", parts) : "", this.objectSection("Matches", objects));
  }

  // notify puts a notice above what the panel shows.
  notify(...children) {
    this.root.prepend(Object.assign(element("p", "notice", ...children), { role: "status" }));
  }

  showObjects(title, objects) {
    this.show(this.objectSection(title, objects));
  }

  showCycle(number) {
    this.show(this.cycleSection(number));
  }

  showObject(object) {
    // Even in a delete, a hook is applied.
    const [earlier, later] = Panel.edgeTitles[object.action === "delete" ? "delete" : "apply"];
    const sections = [
      this.neighbourSection(earlier, Map.groupBy(object.dependencies, (edge) => edge.to)),
      this.neighbourSection(later, Map.groupBy(object.dependants, (edge) => edge.from)),
    ];
    this.show(
      element("h3", "", object.name),
      this.counts(sections),
      element("p", "faint", `${describeObject(object)} · ${object.action}`),
      element("p", "", object.reason),
      copyable(object.id),
      copyable(object.source),
      ...sections,
    );
  }

  // counts repeats the heading of each section, as a button that scrolls to it.
  counts(sections) {
    const buttons = sections.map((section) => {
      const heading = Object.assign(section.querySelector("h2"), { tabIndex: -1 });
      const button = element("button", "", heading.textContent);
      button.addEventListener("click", () => {
        heading.scrollIntoView();
        heading.focus({ preventScroll: true });
      });
      return button;
    });
    return element("div", "counts", ...buttons);
  }

  partSection(title, parts) {
    return this.section(title, parts, (part) => this.partCard(part));
  }

  objectSection(title, objects) {
    return this.section(title, objects, (object) => this.objectCard(object));
  }

  // neighbourSection has one card for each object, with all of the edges to it.
  neighbourSection(title, edgesByObject) {
    return this.section(title, [...edgesByObject], ([object, edges]) => this.objectCard(object, ...edges.map((edge) => describeEdge(edge))));
  }

  cycleSection(number) {
    const { cycles } = this.model;
    const title = link(this.hrefOf({ cycle: number }), `Cycle ${number} of ${cycles.length}`);
    const section = this.section(title, cycles[number - 1], (edge) => this.objectCard(edge.from, describeEdge(edge, `waits for ${edge.to.short}`)));
    section.className = "cycle";
    return section;
  }

  section(title, items, toCard) {
    const cards = items.slice(0, Panel.longestList).map(toCard);
    const rest = items.length - cards.length;
    if (rest > 0) cards.push(element("p", "faint", `and ${rest} more: search to find one`));
    return element("section", "", element("h2", "", title, ` (${items.length})`), ...cards);
  }

  partCard(part, ...details) {
    return card(this.hrefOf({ view: part }), part.name, part.caption, ...details);
  }

  objectCard(object, ...details) {
    return card(this.hrefOf({ object }), object.name, describeObject(object), ...details);
  }

  get links() {
    return [...this.root.querySelectorAll("a")];
  }

  // show keeps the keyboard in the panel, if it was there.
  show(...children) {
    const hadFocus = this.root.contains(document.activeElement);
    this.root.replaceChildren(...children);
    this.root.scrollTop = 0;
    if (hadFocus) Object.assign(this.root.querySelector("h2, h3"), { tabIndex: -1 }).focus({ preventScroll: true });
  }

  // bookmark notes the reader's place in a list, for restore to go back to.
  bookmark(followed) {
    return { scrollTop: this.root.scrollTop, link: this.links.indexOf(followed) };
  }

  restore({ scrollTop, link }) {
    this.root.scrollTop = scrollTop;
    if (this.root.contains(document.activeElement)) this.links[link]?.focus();
  }
}
