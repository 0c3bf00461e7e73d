import { defineConfig } from 'drizzle-kit';

export default defineConfig({
  dialect: 'postgresql',
  schema: ['./apps/server/src/db/columns.ts', './apps/server/src/*/tables.ts'],
  out: process.env.DRIZZLE_OUT ?? './drizzle',
});
