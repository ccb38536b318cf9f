
// An Address keeps what the page shows in the URL's fragment, so that Back, a reload and a shared link all work.
// A place is a view, with at most one of: an object, the stack that holds an object, a cycle's number, a search.
class Address {
  constructor(model) {
    this.model = model;
  }

  // read gives the place in the address. In a link to an older page, missing is the object or view that the graph does not have.
  read() {
    const { viewByKey, objectById, cycles, views } = this.model;
    const terms = new URLSearchParams(location.hash.slice(1));
    const place = {
      view: viewByKey.get(terms.get("view")) ?? views[0],
      object: objectById.get(terms.get("object")),
      stack: objectById.get(terms.get("stack")),
      cycle: cycles[terms.get("cycle") - 1] && Number(terms.get("cycle")),
      search: terms.get("search") ?? "",
    };
    const absent = (term, known) => (known.has(terms.get(term)) ? null : terms.get(term));
    place.missing = absent("object", objectById) ?? absent("stack", objectById) ?? absent("view", viewByKey);
    if (place.object) place.view = this.viewOf(place.object, place.view);
    return place;
  }

  // viewOf gives a view that has all of an object's edges: the whole graph for a reader who is there, or else its part.
  viewOf(object, current) {
    return current === this.model.whole ? current : object.part;
  }

  of({ view, object, stack, cycle, search }) {
    if (object) view = this.viewOf(object, view);
    const terms = { view: view !== this.model.views[0] && view.key, object: object?.id, stack: stack?.id, cycle, search };
    const given = Object.entries(terms).filter(([, value]) => value);
    return `#${new URLSearchParams(given)}`.replaceAll("%2F", "/");
  }
}
