/**
 * The named schemas of the OpenAPI document. Every zod schema that packages/protocol exports with a capital letter is a
 * record, and is named after its export. The names are kept here, and not on the schemas, so that tools' stay flat.
 */
import { isDeepStrictEqual } from 'node:util';
import type { JsonSchema } from '@agent-mail/protocol';
import * as protocol from '@agent-mail/protocol';
import * as z from 'zod';

type Direction = 'input' | 'output';

interface NamedRecord {
  name: string;
  schema: z.ZodType;
}

const RECORDS = Object.entries<unknown>(protocol).flatMap(([name, schema]): NamedRecord[] =>
  schema instanceof z.ZodType && /^[A-Z]/.test(name) ? [{ name, schema }] : [],
);

/** `describe()` makes a copy of a schema, which shares its definition. */
const isSame = (one: z.core.$ZodType, other: z.core.$ZodType) => one._zod.def === other._zod.def;
const recordOf = (schema: z.core.$ZodType) => RECORDS.find((record) => isSame(record.schema, schema));
const fieldsOf = (schema: z.core.$ZodType) => (schema instanceof z.ZodObject ? Object.entries(schema.shape) : []);

/** The largest record whose fields all stand unchanged in `schema`, as they do after `extend()`. */
function baseOf(schema: z.core.$ZodType): NamedRecord | undefined {
  const own = new Map(fieldsOf(schema));
  return RECORDS.map((record) => ({ record, fields: fieldsOf(record.schema) }))
    .filter(({ fields }) => fields.length > 0 && fields.every(([name, field]) => own.get(name) === field))
    .sort((one, other) => other.fields.length - one.fields.length)[0]?.record;
}

function withoutFieldsOf(base: NamedRecord, { properties = {}, required = [] }: JsonSchema): JsonSchema {
  const inherited = new Map(fieldsOf(base.schema));
  return {
    type: 'object',
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => !inherited.has(name))),
    required: required.filter((name) => !inherited.has(name)),
  };
}

/** zod takes no new schema from an override, so the old one is changed in place. Its description stays. */
function replace(json: JsonSchema, replacement: JsonSchema): void {
  for (const key of Object.keys(json)) if (key !== 'description') delete json[key];
  Object.assign(json, replacement);
}

/** zod gives a map with fixed keys, such as a count for each status, no `properties`, which generators go by. */
function listFixedKeys(json: JsonSchema): void {
  const { propertyNames, required, additionalProperties: value } = json;
  if (!propertyNames || !required || !value) return;
  replace(json, { type: 'object', properties: Object.fromEntries(required.map((key) => [key, value])), required });
}

export class Schemas {
  /** The schemas that have been referred to so far, by name. */
  readonly named: Record<string, JsonSchema> = {};
  readonly #references = { input: new Map<NamedRecord, JsonSchema>(), output: new Map<NamedRecord, JsonSchema>() };

  /** A reference to `schema`: by its own name if it is a record, and otherwise by this one. */
  refer(name: string, schema: z.ZodType, direction: Direction): JsonSchema {
    return this.#reference(recordOf(schema) ?? { name, schema }, direction);
  }

  /** `schema` written out, with a reference for each record within it. */
  convert(schema: z.ZodType, direction: Direction): JsonSchema {
    const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
      io: direction,
      override: ({ zodSchema, jsonSchema }) => {
        // Results gain fields over time, so their schemas must not forbid any.
        if (direction === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        if (direction === 'output') listFixedKeys(jsonSchema);
        const record = recordOf(zodSchema);
        if (record) {
          if (!isSame(zodSchema, schema)) replace(jsonSchema, this.#reference(record, direction));
          return;
        }
        // Not for input, which refuses unknown fields: each part of an `allOf` would refuse the other's.
        const base = direction === 'output' && baseOf(zodSchema);
        if (base) replace(jsonSchema, { allOf: [this.#reference(base, direction), withoutFieldsOf(base, jsonSchema)] });
      },
    });
    return json;
  }

  #reference(record: NamedRecord, direction: Direction): JsonSchema {
    const reference = this.#references[direction].get(record) ?? this.#define(record, direction);
    this.#references[direction].set(record, reference);
    return reference;
  }

  #define({ name, schema }: NamedRecord, direction: Direction): JsonSchema {
    const json = this.convert(schema, direction);
    // A record that travels both ways can differ between them, as when a field has a default.
    const isTaken = name in this.named && !isDeepStrictEqual(this.named[name], json);
    const key = isTaken ? `${name}${direction === 'input' ? 'Input' : 'Output'}` : name;
    this.named[key] = json;
    return { $ref: `#/components/schemas/${key}` };
  }
}
