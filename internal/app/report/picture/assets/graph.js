
// A Page shows the place that its address names. Whatever the reader does changes the address.
class Page {
  scenes = new Map();
  searchField = byId("search");
  viewport = new Viewport(byId("canvas"), byId("scene"));

  constructor(model) {
    this.model = model;
    this.address = new Address(model);
    this.panel = new Panel(byId("panel"), model, (place) => this.address.of({ view: this.place.view, ...place }));
  }

  listen() {
    const { viewport, panel } = this;
    addEventListener("hashchange", () => this.show());
    new Gestures(viewport, (target) => this.open(this.scene.boxAt(target)));
    listenToKeys(this);
    this.searchField.addEventListener("input", () => this.type());
    panel.root.addEventListener("click", ({ target }) => target.closest("a") && history.replaceState(panel.bookmark(target.closest("a")), ""));
    // On the window, since Chromium makes a tab stop of any SVG element that listens for focus.
    addEventListener("focusin", ({ target }) => this.noteFocus(this.scene.boxAt(target)));
    byId("zoom-in").addEventListener("click", () => viewport.zoom(zoomStep));
    byId("zoom-out").addEventListener("click", () => viewport.zoom(1 / zoomStep));
    byId("zoom-fit").addEventListener("click", () => this.fit());
  }

  // fit shows the whole view, with every box in its own place.
  fit() {
    this.scene.scatter();
    byId("gathered").hidden = true;
    this.viewport.fit();
  }

  // noteFocus keeps the box that the keyboard is on in sight.
  noteFocus(box) {
    if (!box) return;
    this.scene.setTabStop(box);
    if (box.node.matches(":focus-visible")) this.viewport.follow(box.outline);
  }

  // go adds a place to the history, unless the reader is there.
  go(place) {
    const href = this.address.of(place);
    if (this.place.missing || href !== this.address.of(this.place)) history.pushState(null, "", href);
    this.show();
  }

  // open goes to what a box stands for. With no box it clears the selection.
  open(box) {
    const { view } = this.place;
    if (!box) this.go({ view });
    else if (box.opens) this.go({ view: this.model.viewByKey.get(box.opens) });
    else this.go({ view, [box.named.length > 1 ? "stack" : "object"]: box.named[0] });
  }

  // stepOut clears the selection, or with none leaves a part.
  stepOut() {
    const { view, ...selection } = this.place;
    this.go({ view: Object.values(selection).some(Boolean) ? view : this.model.views[0] });
  }

  // type gives a search one entry in the history, and not one for each letter.
  type() {
    const href = this.address.of({ view: this.place.view, search: this.searchField.value });
    history[this.place.search ? "replaceState" : "pushState"](null, "", href);
    this.show();
  }

  show() {
    this.place = this.address.read();
    if (this.searchField.value !== this.place.search) this.searchField.value = this.place.search;
    const wasInScene = byId("scene").contains(document.activeElement);
    this.scene?.scatter();
    const entered = this.enter(this.place.view);
    const lit = this.select(this.place);
    if (this.place.missing) this.panel.notify("This graph does not have ", element("code", "", this.place.missing), ". The link may be to an older graph.");
    this.linkViews();
    if (this.place.object) this.scene.gather(this.place.object, this.viewport.legibleRoom);
    byId("gathered").hidden = !this.scene.gathered;
    const heart = lit[0] ?? this.landmark();
    if (lit.length > 0) this.viewport.reveal(extent(lit), heart.outline);
    else if (entered) this.viewport.reveal(this.viewport.bounds, heart?.outline ?? this.viewport.bounds);
    if (entered || lit.length > 0) this.scene.setTabStop(heart);
    if (entered && wasInScene) heart.node.focus({ preventScroll: true });
    if (history.state) this.panel.restore(history.state);
  }

  // landmark is the box to show when the view is too large to read whole.
  landmark() {
    const { cycles, objectById, focus } = this.model;
    return this.scene.boxOf.get(cycles[0]?.[0].from ?? objectById.get(focus)) ?? this.scene.first;
  }

  // enter puts a view on the canvas, and reports whether it was not there.
  enter(view) {
    if (this.scene?.view === view) return false;
    const { views } = this.model;
    if (!this.scenes.has(view)) this.scenes.set(view, new Scene(view, document.querySelectorAll("template.figure")[views.indexOf(view)]));
    this.scene = this.scenes.get(view);
    byId("scene").replaceChildren(this.scene.root);
    byId("legend").querySelector("ul").replaceChildren(...this.scene.legend);
    byId("caption").textContent = view.caption;
    this.viewport.measure();
    return true;
  }

  // linkViews fills the header's links. The one to the whole graph keeps the selection.
  linkViews() {
    const { views, whole } = this.model;
    const linkTo = (view) => {
      const href = this.address.of(view === whole ? { ...this.place, view } : { view });
      return Object.assign(link(href, view.name), { ariaCurrent: view === this.place.view ? "page" : null });
    };
    if (views.length > 1) byId("views").replaceChildren(...[...new Set([views[0], whole, this.place.view])].map(linkTo));
  }

  // select fills the panel and lights the scene, and returns the lit boxes.
  select({ view, object, stack, cycle, search: query }) {
    const { scene, panel, model } = this;
    if (object) {
      panel.showObject(object);
      return scene.highlight([object], edgesOf(object));
    }
    if (view.members && scene.boxOf.has(stack)) {
      const { objects } = scene.boxOf.get(stack);
      panel.showObjects("In this stack", objects);
      return scene.highlight(objects, objects.flatMap(edgesOf));
    }
    if (cycle) {
      const edges = model.cycles[cycle - 1];
      panel.showCycle(cycle);
      return scene.highlight(endsOf(edges), edges);
    }
    if (query.trim()) return this.selectMatches(query);
    panel.showView(view);
    return scene.highlight([], []);
  }

  // selectMatches searches the whole graph, and says so if this view has none of the matches.
  selectMatches(query) {
    const { scene, panel, model } = this;
    const parts = searchParts(model.parts, query);
    const matches = [...new Set([...search(model.objects, query), ...parts.flatMap((part) => part.members)])];
    panel.showMatches(parts, matches);
    const lit = scene.highlight(matches, []);
    if (matches.length > 0 && lit.length === 0) panel.notify(`No match is in ${scene.view.name}. Follow one below, or choose ${model.whole.name}.`);
    return lit;
  }
}

byId("legend").open = matchMedia("(min-width: 761px)").matches;
const page = new Page(readModel(JSON.parse(byId("data").textContent)));
page.listen();
page.show();
