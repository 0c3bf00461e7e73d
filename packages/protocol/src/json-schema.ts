import * as z from 'zod';
import type { Operation } from './operation.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;
export type ArgumentType = 'string' | 'integer' | 'number' | 'boolean' | 'array' | 'object';

/** One argument of an operation, for whatever has to describe it or read it from text. */
export interface Argument {
  name: string;
  required: boolean;
  /** Its type, null aside. */
  type: ArgumentType;
  itemType?: ArgumentType;
  values?: string[];
  nullable: boolean;
  description?: string;
  schema: JsonSchema;
}

export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

function describeArgument(name: string, schema: JsonSchema, required: boolean): Argument {
  const branches = schema.anyOf ?? [schema];
  const main = branches.find((branch) => branch.type !== 'null') ?? schema;
  const types = branches.flatMap((branch) => branch.type);
  return {
    name,
    required,
    type: types.find((type) => type !== 'null') as ArgumentType,
    itemType: (main.items as JsonSchema | undefined)?.type as ArgumentType | undefined,
    values: main.enum as string[] | undefined,
    nullable: types.includes('null'),
    description: schema.description,
    schema,
  };
}

export function argumentsOf(operation: Pick<Operation, 'input'>): Argument[] {
  const { properties = {}, required = [] } = jsonSchemaOf(operation.input, 'input');
  return Object.entries(properties).map(([name, schema]) =>
    describeArgument(name, schema as JsonSchema, required.includes(name)),
  );
}
