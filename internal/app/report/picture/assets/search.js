
const Match = Object.freeze({ none: 0, within: 1, start: 2, release: 3, exact: 4 });

const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

// search gives the objects that match every word, the closest first.
function search(objects, query) {
  const words = wordsOf(query);
  return objects
    .map((object) => ({ object, matches: words.map((word) => matchWord(object, word)) }))
    .filter(({ matches }) => !matches.includes(Match.none))
    .map(({ object, matches }) => ({ object, score: matches.reduce((sum, match) => sum + match, 0) }))
    .sort((a, b) => b.score - a.score)
    .map(({ object }) => object);
}

// searchParts gives the releases, namespaces or folders that the query names.
function searchParts(parts, query) {
  const words = wordsOf(query);
  return parts
    .filter(({ sort, name }) => words.every((word) => namesPart(word, sort, name)))
    .sort((a, b) => a.name.length - b.name.length);
}

// namesPart accepts a whole name, or SORT/ and the start of a name, such as release/ingress.
function namesPart(word, sort, name) {
  return word === name.toLowerCase() || (word.includes("/") && `${sort}/${name}`.toLowerCase().startsWith(word));
}

function matchWord(object, word) {
  const ids = [object.short.toLowerCase(), object.id.toLowerCase()];
  if (ids.includes(word)) return Match.exact;
  return Math.max(
    matchName(object, word),
    matchPath(object, word),
    object.release && namesPart(word, "release", object.release) ? Match.release : Match.none,
    isKind(object, word) || object.namespace === word ? Match.start : Match.none,
    ids.some((id) => id.includes(word)) ? Match.within : Match.none,
  );
}

// matchPath reads KIND/NAME and NAMESPACE/KIND/NAME, as the command line does.
function matchPath(object, word) {
  const [name, kind, namespace = object.namespace, ...rest] = word.split("/").reverse();
  return kind && rest.length === 0 && namespace === object.namespace && isKind(object, kind) ? matchName(object, name) : Match.none;
}

function matchName(object, typed) {
  const name = object.name.toLowerCase();
  if (name === typed) return Match.exact;
  if (name.startsWith(typed)) return Match.start;
  return name.includes(typed) ? Match.within : Match.none;
}

function isKind(object, typed) {
  return object.spellings.some((spelling) => typed === spelling || typed === `${spelling}.${object.group}`);
}
