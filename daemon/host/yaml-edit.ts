// Changes one value in a YAML text. Comments, order, quoting and line ends stay; indentation becomes uniform.
import { isDeepStrictEqual } from "node:util";
import { type Document, isNode, isScalar, isSeq, type Node, parseDocument, Scalar, stringify, visit } from "yaml";

export type Key = string | number;

/** Sets the value at `path`, or with `append` adds it to the list there. `remove` takes that item from the list. */
export interface Edit {
  path: readonly Key[];
  value?: unknown;
  append?: boolean;
  remove?: number;
}

const LAYOUT = { lineWidth: 0, flowCollectionPadding: false, aliasDuplicateObjects: false };
const QUOTED = { blockQuote: false, defaultKeyType: "PLAIN", defaultStringType: "QUOTE_DOUBLE" } as const;

/** Every scalar but null is text, so that `id: 007` and `title: 2024` are read and written back as they were typed. */
export function parseAsText(text: string): Document {
  return parseDocument(text, { schema: "failsafe", customTags: ["null"], merge: true, logLevel: "error" });
}

/** Some text does not survive in a block, and is then quoted. */
export function toYaml(value: object): string {
  const readable = stringify(value, LAYOUT);
  const quoted = stringify(value, { ...LAYOUT, ...QUOTED, doubleQuotedAsJSON: true });
  return readsAs(readable, parseAsText(quoted).toJS()) ? readable : quoted;
}

/** Null where the result would not hold exactly the intended data. */
export function editYaml(text: string, edit: Edit): string | null {
  const source = text.replaceAll("\r\n", "\n");
  const { data, value } = intended(source, edit);
  // An alias would change along with its anchor, so on a second try each is spelled out.
  for (const read of [parseAsText, withoutAliases]) {
    const result = edited(read(source), edit, value);
    if (result !== null && readsAs(result, data)) return source === text ? result : result.replaceAll("\n", "\r\n");
  }
  return null;
}

function readsAs(text: string, data: unknown): boolean {
  const document = parseAsText(text);
  return document.errors.length === 0 && isDeepStrictEqual(document.toJS(), data);
}

/** All the data after the edit, and the part of it at the edit's path. */
function intended(text: string, { path, value, append, remove }: Edit): { data: unknown; value: unknown } {
  // The detour through JSON parts the copies that aliases share.
  const data = JSON.parse(JSON.stringify(parseAsText(text).toJS()));
  const parent = path.slice(0, -1).reduce((node, key) => node[key], data);
  const key = path.at(-1) as Key;
  if (remove !== undefined) parent[key].splice(remove, 1);
  else parent[key] = append ? [...(parent[key] ?? []), value] : value;
  return { data, value: parent[key] };
}

function edited(document: Document, { path, value, append, remove }: Edit, whole: unknown): string | null {
  const old = document.getIn(path, true);
  try {
    if (isSeq(old) && remove !== undefined) old.delete(remove);
    else if (isSeq(old) && append && old.items.length > 0) old.add(nodeFor(value));
    else document.setIn(path, inPlaceOf(old, nodeFor(whole)));
    return document.toString(LAYOUT);
  } catch {
    // The path leads through an alias, or an alias has lost its anchor.
    return null;
  }
}

/** By way of its text, so that it is quoted wherever another reader would take it for a number or the like. */
function nodeFor(value: unknown): Node {
  return parseAsText(toYaml({ value })).get("value", true) as Node;
}

/** Gives a new node the comments and the quotes of the one that it replaces. */
function inPlaceOf(old: unknown, node: Node): Node {
  if (!isNode(old)) return node;
  node.commentBefore = old.commentBefore;
  node.comment = old.comment;
  node.spaceBefore = old.spaceBefore;
  if (isScalar(old) && old.type?.startsWith("QUOTE") && isScalar(node) && node.type === Scalar.PLAIN && node.value)
    node.type = old.type;
  return node;
}

function withoutAliases(text: string): Document {
  const document = parseAsText(text);
  visit(document, {
    Alias: (_, alias) => inPlaceOf(alias, alias.resolve(document)?.clone() as Node),
  });
  visit(document, {
    Value(_, node) {
      node.anchor = undefined;
    },
  });
  return document;
}
