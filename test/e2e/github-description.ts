// GitHub's published descriptions of its two APIs. The scripted server answers through them, so it can neither take a
// request nor give a reply that they do not allow.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { TOOLS } from "./agents-setup.ts";

const folder = path.join(TOOLS, "github-api/node_modules");
const load = createRequire(`${folder}/`);
const graphql = load("graphql");
const read = (file: string) => fs.readFileSync(path.join(folder, "@octokit", file), "utf8");

const graphSchema = graphql.buildSchema(read("graphql-schema/schema.graphql"), { assumeValid: true });

// `gh` itself sends a query that breaks this one.
const RULES = graphql.specifiedRules.filter((rule) => rule !== graphql.OverlappingFieldsCanBeMergedRule);

// Ajv reads `nullable` only beside a type, and not beside a list of values.
const rest = JSON.parse(read("openapi/generated/api.github.com.json"), (_, value) => {
  if (value?.nullable !== true || (value.type && !value.enum)) return value;
  const { nullable: _nullable, ...inner } = value;
  return { anyOf: [inner, { type: "null" }] };
});
const ajv = new (load("ajv"))({ strict: false, validateFormats: false, validateSchema: false });
ajv.addSchema({ components: rest.components }, "github");

/** What a script leaves out gets the emptiest value of its type. */
function emptyOf(type) {
  if (!graphql.isNonNullType(type)) return null;
  const inner = type.ofType;
  if (graphql.isListType(inner)) return [];
  if (graphql.isEnumType(inner)) return inner.getValues()[0].value;
  return graphql.isScalarType(inner) ? ({ Boolean: false, Int: 0, Float: 0 }[inner.name] ?? "") : {};
}

/** An error that the script throws with a `type` is GitHub's answer. Any other is a breach of the description. */
export function answerGraphQL({ query, variables }, root: object, breaches: string[]) {
  const fieldResolver = (source, args, _, { fieldName, returnType }) => {
    const value = source[fieldName];
    return (typeof value === "function" ? value(args) : value) ?? emptyOf(returnType);
  };
  const document = graphql.parse(query);
  breaches.push(...graphql.validate(graphSchema, document, RULES).map(({ message }) => message));
  const { data, errors } = graphql.executeSync({
    schema: graphSchema,
    document,
    variableValues: variables,
    rootValue: root,
    fieldResolver,
  });
  if (!errors) return { data };
  breaches.push(...errors.filter((error) => !error.originalError?.type).map(({ message }) => message));
  return { data, errors: errors.map(({ message, originalError }) => ({ type: originalError?.type, message })) };
}

const resolved = (part) =>
  part?.$ref
    ? resolved(
        part.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], rest),
      )
    : part;

/** The script's fields, among the emptiest values of all others that are required. */
function filled(given, schema, breaches: string[]) {
  const { type, properties, required = [], items, nullable, anyOf, oneOf, allOf, enum: values } = resolved(schema);
  const choice = anyOf ?? oneOf ?? allOf;
  if (given === undefined && nullable) return null;
  if (choice) return filled(given, choice[0], breaches);
  if (type === "array") return (given ?? []).map((item) => filled(item, items, breaches));
  if (type !== "object")
    return given === undefined ? (values?.[0] ?? { string: "", boolean: false }[type] ?? 0) : given;
  const names = [...new Set([...required, ...Object.keys(given ?? {})])];
  breaches.push(...names.filter((name) => !properties?.[name]).map((name) => `There is no field ${name}.`));
  return Object.fromEntries(names.map((name) => [name, filled(given?.[name], properties?.[name] ?? {}, breaches)]));
}

function check(value, schema, breaches: string[]) {
  const validate = ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/')));
  if (!validate(value)) breaches.push(ajv.errorsText(validate.errors));
}

export interface RestReply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

/** By method and path, as the description writes them. */
export type RestScript = Record<string, (request) => RestReply>;

export function answerRest(method: string, url: URL, body, script: RestScript, breaches: string[]): RestReply {
  const pathname = url.pathname.replace(/^\/api\/v3/, "");
  for (const [route, handle] of Object.entries(script)) {
    const [verb = "", template = ""] = route.split(" ");
    const found = verb === method && new RegExp(`^${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`).exec(pathname);
    if (!found) continue;
    const { parameters = [], requestBody, responses } = rest.paths[template][method.toLowerCase()];
    const known = parameters.map((parameter) => resolved(parameter).name);
    breaches.push(
      ...[...url.searchParams.keys()]
        .filter((name) => !known.includes(name))
        .map((name) => `${route} takes no ${name}.`),
    );
    const wanted = requestBody?.content["application/json"].schema;
    if (body || requestBody?.required) {
      check(body, wanted, breaches);
      filled(body, wanted, breaches);
    }

    const reply = handle({ ...found.groups, query: url.searchParams, body });
    const described = resolved(responses[reply.status]);
    if (!described) breaches.push(`${route} never gives ${reply.status}.`);
    const schema = described?.content?.["application/json"].schema;
    if (!schema) return reply;
    const whole = filled(reply.body ?? {}, schema, breaches);
    check(whole, schema, breaches);
    return { ...reply, body: whole };
  }
  breaches.push(`The script has no ${method} ${pathname}.`);
  return { status: 404, body: { message: "Not Found" } };
}
