
function link(href, ...children) {
  return Object.assign(element("a", "", ...children), { href });
}

// card is an entry of a list. Only its head is a link, so that the rest can be selected.
function card(href, name, caption, ...details) {
  return element("div", "card", link(href, name, element("small", "", caption)), ...details);
}

function describeObject(object) {
  return [object.kind, object.namespace, object.release && `release ${object.release}`, `level ${object.level}`].filter(Boolean).join(" · ");
}

function describeEdge(edge, preface) {
  const holdsReadiness = edge.holds === "ready";
  const look = ["edge", !edge.hard && "soft", holdsReadiness && "readiness", edge.loop && "loop"];
  const terms = `${edge.rule} · ${edge.hard ? "hard" : "soft"} · holds ${holdsReadiness ? "readiness" : edge.holds} until ${edge.until}`;
  return element(
    "div",
    look.filter(Boolean).join(" "),
    preface ? `${preface}: ${edge.reason}` : edge.reason,
    element("small", "", terms),
    copyable(edge.source),
  );
}

// describeReasons shows one edge for each distinct reason, and counts the others that have it.
function describeReasons(edges) {
  return [...Map.groupBy(edges, (edge) => `${edge.rule} ${edge.reason}`).values()].map(([edge, ...alike]) => {
    const described = describeEdge(edge);
    const others = alike.length > 0 ? `, and ${alike.length} more like it` : "";
    described.firstChild.after(element("small", "", `${edge.from.short} waits for ${edge.to.short}${others}`));
    return described;
  });
}
