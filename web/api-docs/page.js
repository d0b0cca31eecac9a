// Shows each operation of /openapi.json as a form that sends it. All text goes in as text, never as markup.

import { curlLine, isId, JSON_TYPE, prepare, send } from "./request.js";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {(string | null)[]} [enum]
 * @property {string[]} [examples]
 * @property {Schema[]} [anyOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 *
 * @typedef {Record<string, {schema: Schema}>} Content
 * @typedef {{name: string, in: string, required: boolean, description?: string, schema: Schema}} Parameter
 *
 * @typedef {object} Operation
 * @property {string} summary
 * @property {[]} [security] Set where no token is needed.
 * @property {Parameter[]} [parameters]
 * @property {{content: Content}} [requestBody]
 * @property {Record<string, {content: Content}>} responses
 *
 * @typedef {{paths: Record<string, Record<string, Operation>>, components: {schemas: Record<string, Schema>}}} Api
 */

const token = /** @type {HTMLInputElement} */ (document.getElementById("token"));
const agent = /** @type {HTMLInputElement} */ (document.getElementById("agent"));
const api = /** @type {Api} */ (await (await fetch("/openapi.json")).json());

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * A schema in the notation of a type.
 * @param {Schema} schema
 * @returns {string}
 */
function outline(schema, indent = "") {
  if (schema.$ref) return outline(api.components.schemas[schema.$ref.split("/").pop() ?? ""] ?? {}, indent);
  if (schema.anyOf) return schema.anyOf.map((branch) => outline(branch, indent)).join(" | ");
  if (schema.enum) return schema.enum.map((name) => JSON.stringify(name)).join(" | ");
  if (schema.items) return `[${outline(schema.items, indent)}]`;
  if (!schema.properties) return [schema.type ?? "any"].flat().join(" | ");
  const fields = Object.entries(schema.properties).map(([name, field]) => {
    return `${indent}  ${name}${schema.required?.includes(name) ? "" : "?"}: ${outline(field, `${indent}  `)}\n`;
  });
  return `{\n${fields.join("")}${indent}}`;
}

/**
 * A body with the required fields, to start from.
 * @param {Schema} schema
 */
function draft(schema) {
  const fields = (schema.required ?? []).map((name) => {
    const field = schema.properties?.[name];
    return [name, field?.enum?.[0] ?? (field?.type === "number" ? 1 : "")];
  });
  return JSON.stringify(Object.fromEntries(fields), null, 2);
}

/**
 * @param {string} name
 * @param {HTMLElement} control
 * @param {string} help
 */
function field(name, control, help) {
  return element("label", {}, element("span", {}, name), control, element("small", {}, help));
}

/** @param {Parameter} parameter */
function parameterField({ name, in: place, required, description, schema }) {
  const input = element("input", { name, required, autocomplete: "off", spellcheck: false });
  if (place === "path") {
    input.addEventListener("input", () =>
      input.setCustomValidity(isId(input.value) ? "" : "An id cannot be empty, . or .."),
    );
  }
  return field(name + (required ? " *" : ""), input, description ?? outline(schema));
}

/**
 * @param {Response} response
 * @returns {Promise<(Node | string)[]>} what to show
 */
async function describe(response) {
  const status = `${response.status} ${response.statusText}\n\n`;
  const disposition = response.headers.get("Content-Disposition");
  if (disposition) {
    const download = /filename="(.*)"/.exec(disposition)?.[1] ?? "memory.db";
    return [status, element("a", { href: URL.createObjectURL(await response.blob()), download }, `Save ${download}`)];
  }
  const isJson = response.headers.get("Content-Type")?.startsWith(JSON_TYPE);
  return [status, isJson ? JSON.stringify(await response.json(), null, 2) : await response.text()];
}

/**
 * @param {string} verb
 * @param {string} path
 * @param {Operation} operation
 */
function section(verb, path, { summary, security, parameters = [], requestBody, responses }) {
  const [method, answer] = [verb.toUpperCase(), element("pre", { role: "status" })];
  const form = element("form", {}, ...parameters.map(parameterField));
  const body = requestBody?.content[JSON_TYPE]?.schema;
  if (body)
    form.append(field("body", element("textarea", { name: "body", rows: 6, value: draft(body) }), outline(body)));
  const curl = element("pre", { ariaLabel: "curl line", tabIndex: 0 });
  form.append(curl, element("button", {}, "Send"), answer);
  const result = (responses["200"] ?? responses["201"])?.content[JSON_TYPE]?.schema;
  if (result)
    form.append(element("details", {}, element("summary", {}, "Result"), element("pre", {}, outline(result))));

  const request = () => prepare(method, path, parameters, new FormData(form), agent.value.trim());
  const showCurl = () => curl.replaceChildren(curlLine(request(), { needsToken: !security, isFile: !result }));
  showCurl();
  for (const source of [form, agent]) source.addEventListener("input", showCurl);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    answer.replaceChildren();
    answer.replaceChildren(
      ...(await send(request(), token.value.trim())
        .then(describe)
        .catch((error) => [String(error)])),
    );
  });
  const title = [element("b", { className: verb }, method), element("code", {}, path), element("span", {}, summary)];
  return element("details", {}, element("summary", {}, ...title), form);
}

for (const [path, operations] of Object.entries(api.paths)) {
  for (const [verb, operation] of Object.entries(operations)) {
    document.getElementById("routes")?.append(section(verb, path, operation));
  }
}
