// Changes one value in a YAML text by splicing, so that every other byte stays as a person left it.
import { isDeepStrictEqual } from "node:util";
import {
  Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type Scalar,
  type ToStringOptions,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";

export type Key = string | number;

/** Sets the value at `path`, or with `append` adds it to the list there. `remove` takes that item from the list. */
export interface Edit {
  path: readonly Key[];
  value?: unknown;
  append?: boolean;
  remove?: number;
}

interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Every scalar but null is text, so that `id: 007` and `title: 2024` read as they were typed. */
export function parseAsText(text: string): Document {
  return parseDocument(text, { schema: "failsafe", customTags: ["null"], merge: true, logLevel: "error" });
}

type Style = ToStringOptions;

const READABLE: Style = { lineWidth: 0 };
/** For text that a block cannot hold, or where a block would swallow the lines after it. */
const QUOTED: Style = {
  lineWidth: 0,
  blockQuote: false,
  defaultKeyType: "PLAIN",
  defaultStringType: "QUOTE_DOUBLE",
  doubleQuotedAsJSON: true,
};

function render(value: unknown, style: Style): string {
  return new Document(value, { aliasDuplicateObjects: false }).toString(style);
}

export function toYaml(value: object): string {
  const [readable, quoted] = [render(value, READABLE), render(value, QUOTED)];
  return says(readable, parseAsText(quoted).toJS()) ? readable : quoted;
}

function says(text: string, data: unknown): boolean {
  try {
    const document = parseAsText(text);
    return document.errors.length === 0 && isDeepStrictEqual(document.toJS(), data);
  } catch {
    return false;
  }
}

/** Null where no splice gives exactly the intended data. */
export function editYaml(text: string, edit: Edit): string | null {
  const expected = intended(text, edit);
  const attempt = (source: string, style: Style): string | null => {
    const splice = spliceFor(source, edit, style);
    if (!splice) return null;
    const lines = source.includes("\r\n") ? splice.text.replace(/\r?\n/g, "\r\n") : splice.text;
    const result = source.slice(0, splice.start) + lines + source.slice(splice.end);
    return says(result, expected) ? result : null;
  };
  const inAnyStyle = (source: string): string | null => attempt(source, READABLE) ?? attempt(source, QUOTED);
  // An alias would change along with its anchor, so on a second try each is spelled out.
  return inAnyStyle(text) ?? inAnyStyle(withoutAliases(text));
}

function intended(text: string, { path, value, append, remove }: Edit): unknown {
  // The detour through JSON parts the copies that aliases share.
  const data = JSON.parse(JSON.stringify(parseAsText(text).toJS()));
  const parent = path.slice(0, -1).reduce((node, key) => node[key], data);
  const key = path.at(-1) as Key;
  if (remove !== undefined) parent[key].splice(remove, 1);
  else parent[key] = append ? [...(parent[key] ?? []), value] : value;
  return data;
}

function withoutAliases(text: string): string {
  const document = parseAsText(text);
  let [result, done] = ["", 0];
  visit(document, {
    Alias(_, alias) {
      result += text.slice(done, startOf(alias)) + JSON.stringify(alias.resolve(document)?.toJS(document));
      done = endOf(alias, text);
    },
  });
  return result + text.slice(done);
}

function spliceFor(text: string, { path, value = [], append, remove }: Edit, style: Style): Splice | null {
  const document = parseAsText(text);
  const map = document.getIn(path.slice(0, -1), true);
  if (!isMap(map)) return null;
  const key = String(path.at(-1));
  const pair = map.items.find((item) => isScalar(item.key) && item.key.value === key);
  const old = pair?.value;
  if (remove !== undefined && isSeq(old) && old.items.length > 1) return takeFrom(old, text, remove);
  if (append && isSeq(old) && old.items.length > 0)
    return addTo(old, text, old.flow ? JSON.stringify(value) : render([value], style));
  const whole = append ? [value] : value;
  if (pair) return replace(pair, whole, text, map.flow ? null : style);
  return addTo(map, text, map.flow ? `${key}: ${JSON.stringify(whole)}` : render({ [key]: whole }, style));
}

function addTo(collection: YAMLMap | YAMLSeq, text: string, entry: string): Splice {
  const last = collection.items.at(-1);
  const end = last ? endOf(last, text) : startOf(collection) + 1;
  if (collection.flow) return { start: end, end, text: last ? `, ${entry}` : entry };
  const margin = " ".repeat(columnOf(startOf(collection), text));
  const start = lineEnd(end, text);
  return { start, end: start, text: `\n${margin}${indented(entry, margin)}` };
}

function takeFrom(list: YAMLSeq, text: string, index: number): Splice {
  const [before, item, after] = [-1, 0, 1].map((step) => list.items[index + step]) as [Node | undefined, Node, Node];
  if (list.flow)
    return before
      ? { start: endOf(before, text), end: endOf(item, text), text: "" }
      : { start: startOf(item), end: startOf(after), text: "" };
  const dash = text.lastIndexOf(`\n${" ".repeat(columnOf(startOf(list), text))}-`, startOf(item));
  return { start: text[dash - 1] === "\r" ? dash - 1 : dash, end: lineEnd(endOf(item, text), text), text: "" };
}

/** With no style, the pair stands in braces. */
function replace(pair: Pair, value: unknown, text: string, style: Style | null): Splice {
  const [start, end] = [startOf(pair.key as Node), endOf(pair, text)];
  const key = text.slice(start, endOf(pair.key, text));
  if (!style) return { start, end, text: `${key}: ${JSON.stringify(value)}` };

  const document = new Document({ k: value });
  const old = pair.value;
  const node = document.get("k", true);
  if (isScalar(old) && old.type?.startsWith("QUOTE") && typeof value === "string" && !value.includes("\n"))
    (node as Scalar).type = old.type;
  const rendered = indented(document.toString(style).slice(1), " ".repeat(columnOf(start, text)));
  // A comment belongs on the key's line, where a value of several lines cannot swallow it.
  const header = isNode(old) && /^[|>][\d+-]*([ \t]+#.*)/.exec(text.slice(startOf(old), end))?.[1];
  const comment = header || text.slice(end, lineEnd(end, text));
  return { start, end: lineEnd(end, text), text: key + rendered.replace(/$/m, () => comment) };
}

/** All lines but the first, which starts where it is put. */
function indented(lines: string, margin: string): string {
  return lines.replace(/\n$/, "").replace(/\n(?=[^\n])/g, `\n${margin}`);
}

function startOf(node: Node): number {
  return node.range?.[0] ?? 0;
}

/** Where the last character of the content is. A block's own range also takes in the comments after it. */
function endOf(item: unknown, text: string): number {
  if (!isNode(item)) return endOf((item as Pair).value ?? (item as Pair).key, text);
  if (isCollection(item) && !item.flow) return endOf(item.items.at(-1), text);
  const end = item.range?.[1] ?? 0;
  const isBlockText = isScalar(item) && item.type?.startsWith("BLOCK");
  return isBlockText
    ? end - (/\r?\n$/.exec(text.slice(end - 2, end))?.[0].length ?? 0)
    : text.slice(0, end).trimEnd().length;
}

function columnOf(offset: number, text: string): number {
  return offset - (text.slice(0, offset).lastIndexOf("\n") + 1);
}

function lineEnd(offset: number, text: string): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}
