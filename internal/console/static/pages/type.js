// One type: its fields, methods and mappings, with a config to paste.

import { get, path } from "../api.js";
import { fill, h } from "../dom.js";
import { warningsView } from "../faults.js";
import { links } from "../links.js";
import { batched, chip, chips, crumbs, disclosure, facts, filterBox, snippet, table } from "../widgets.js";

export async function typePage({ project, provider, collection, signal }) {
  const type = await get(path`/projects/${project}/providers/${provider}/${collection}:describe`, signal);
  const code = (field) => (row) => h("code", row[field]);
  const section = (title, columns, rows) => rows?.length > 0 &&
    disclosure(".card.file", [h("strong", title), h("span.muted.aside", rows.length)], () => table(columns, rows).element);
  return [
    crumbs(["Types", links.providers(project)], [provider, links.provider(project, provider)]),
    h("div.title", h("h1", type.collection), type.kind !== "resource" && chip(type.kind), type.holdsData && chip("holds data", "warn")),
    warningsView(type.warnings?.map((message) => ({ message }))),
    h("div.columns",
      fieldsView(type.schema),
      h("div", h("h2", "In a config"),
        type.snippet ? snippet(type.snippet) : h("p.muted", "This type has no create, so a config cannot make one."), facts(
        ["Verbs", chips(type.verbs)],
        ["Full name", type.identity && h("code", type.identity)],
        ["Host", h("code", type.host)],
        ["Also takes", type.parameters?.length > 0 && chips(type.parameters)]))),
    h("div.changes",
      section("Methods", { Name: (m) => h("strong", m.name), Verb: (m) => m.verb, HTTP: code("httpMethod"), Path: code("path") }, type.methods),
      section("Mappings", { Methods: code("methodMatch"), Field: code("fieldName"), In: (m) => m.location, Value: code("value") }, type.mappings)),
  ];
}

function fieldsView(schema) {
  const fields = new Fields(schema);
  const tree = fields.of(schema).map((field) => fields.treeView(field));
  const list = h("div.card.schema", tree.length ? tree : h("p.note", "The API does not describe this type's fields."));
  const search = (matches) => {
    const found = matches && fields.all().filter(([name]) => matches(name));
    fill(list, found ? batched(found, (field) => fields.treeView(field)) : tree, found?.length === 0 && h("p.note", "No field matches."));
  };
  return h("div", h("div.toolbar", h("h2", "Fields"), tree.length > 0 && h("span.aside", filterBox("Find a field", search))), list);
}

/** The fields of a schema, in which a named part is spelt out once and referred to elsewhere. */
class Fields {
  #root;
  #named = new Map();

  constructor(root) {
    this.#root = root;
    const pending = [root];
    for (const schema of pending) {
      if (!schema) continue;
      if (schema.id) this.#named.set(schema.id, schema);
      pending.push(schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {}));
    }
  }

  /** The schema that holds a field's own fields, and the path to them: through a list, "[]". */
  #inner(schema, suffix = "") {
    const whole = this.#named.get(schema?.$ref) ?? schema;
    if (whole?.items) return this.#inner(whole.items, `${suffix}[]`);
    if (whole?.additionalProperties?.properties || whole?.additionalProperties?.$ref) {
      const value = whole.additionalProperties;
      return [this.#named.get(value.$ref) ?? value, `${suffix}.*`];
    }
    return [whole, suffix];
  }

  /** [name, schema] of each field, those that a config can set first. */
  of(schema) {
    return Object.entries(this.#inner(schema)[0]?.properties ?? {}).sort(([, a], [, b]) => Boolean(a.readOnly) - Boolean(b.readOnly));
  }

  /** [path, schema] of the fields at every depth, with each named part at its shortest path only. */
  all() {
    const found = this.of(this.#root);
    const opened = new Set([this.#root]);
    for (const [name, schema] of found) {
      const [inner, suffix] = this.#inner(schema);
      if (opened.has(inner)) continue;
      opened.add(inner);
      found.push(...this.of(schema).map(([child, value]) => [`${name}${suffix}.${child}`, value]));
    }
    return found;
  }

  treeView([name, schema]) {
    const values = schema.enum ?? schema.items?.enum;
    const line = [
      h(schema.readOnly ? "code.muted" : "code.key", name), h("span.muted", typeName(schema)),
      schema.isRequired && chip("required", "plan"), schema.readOnly && chip("output only"),
      schema.writeOnly && chip("input only", "plan"), schema.immutable && chip("immutable", "warn"),
      schema.description && h("span.muted.prose", schema.description),
    ];
    const children = this.of(schema);
    if (children.length) return disclosure(".branch", line, () => h("div.nested", children.map((child) => this.treeView(child))));
    return values ? disclosure(".branch", line, () => h("div.nested", chips(values))) : h("div.leaf", line);
  }
}

function typeName(schema) {
  if (schema.items) return `list of ${typeName(schema.items)}`;
  if (schema.additionalProperties && !schema.properties) return `map of ${typeName(schema.additionalProperties)}`;
  if (schema.enum) return "enum";
  return schema.format?.replace("google-", "") ?? schema.type ?? "any";
}
