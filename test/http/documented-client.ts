import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect } from 'vitest';

export const routesOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ ...route, path, method: method.toUpperCase() })),
  );

/** A client that knows only the OpenAPI document, as a generated one does, and holds both directions to it. */
export function documentedClient(url, document) {
  const ajv = addFormats(new Ajv2020({ strictTypes: false, keywords: ['components'] }));
  ajv.addSchema({ components: document.components }, 'document');
  const validators = new Map();
  const resolve = (item) =>
    item.$ref
      ? item.$ref
          .split('/')
          .slice(1)
          .reduce((node, key) => node[key], document)
      : item;

  function faultsOf(schema, value) {
    const text = JSON.stringify(schema).replaceAll('"#/components/', '"document#/components/');
    if (!validators.has(text)) validators.set(text, ajv.compile(JSON.parse(text)));
    const validate = validators.get(text);
    return validate(value) ? [] : validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
  }

  function requestFor(route, input, headers) {
    const rest = { ...input };
    const query = new URLSearchParams();
    let { path } = route;
    const parameters = (route.parameters ?? []).map(resolve);
    expect(parameters.map(({ name }) => name)).toEqual(expect.arrayContaining(Object.keys(headers)));
    for (const { name, in: place, required, schema } of parameters.filter((parameter) => parameter.in !== 'header')) {
      const argument = name === 'project' ? 'project_key' : name;
      const value = rest[argument];
      delete rest[argument];
      if (value === undefined && !required) continue;
      expect(faultsOf(schema, value), `${route.operationId}: ${name}`).toEqual([]);
      if (place === 'path') path = path.replace(`{${name}}`, encodeURIComponent(value));
      else for (const item of [value].flat()) query.append(name, item);
    }
    const request = { target: `${url}${path}?${query}`, method: route.method, headers };
    if (!route.requestBody) return request;
    const [[type, { schema }]] = Object.entries(route.requestBody.content);
    const body = schema.type === 'string' ? rest.text : rest;
    expect(faultsOf(schema, body), route.operationId).toEqual([]);
    return {
      ...request,
      headers: { ...headers, 'content-type': type },
      body: body === rest ? JSON.stringify(rest) : body,
    };
  }

  /** Gives `{ status, body }`. A body that is not JSON is passed as `input.text`. */
  async function call(name, input = {}, headers = {}) {
    const route = routesOf(document).find(({ operationId }) => operationId === name);
    const { target, ...request } = requestFor(route, input, headers);
    const response = await fetch(target, request);
    const { status } = response;
    const { content } = resolve(route.responses[status] ?? route.responses[`${String(status)[0]}XX`]);
    const type = response.headers.get('content-type').split(';')[0];
    expect(Object.keys(content), name).toContain(type);
    const body = content[type].schema.type === 'string' ? await response.text() : await response.json();
    expect(faultsOf(content[type].schema, body), name).toEqual([]);
    return { status, body };
  }

  return { call, faultsOf };
}
