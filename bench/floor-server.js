// The floor: a bare Fastify route that makes one INSERT into a table with a full-text index.
import Fastify from 'fastify';
import postgres from 'postgres';

const sql = postgres(process.argv[2], { onnotice: () => {} });
await sql`create table notes (id bigserial primary key, subject text not null, body text not null)`;
await sql`create index on notes using gin (to_tsvector('simple', subject || ' ' || body))`;

const app = Fastify();
app.post('/notes', async ({ body }) => {
  const [row] = await sql`insert into notes (subject, body) values (${body.subject}, ${body.body_md}) returning id`;
  return row;
});
console.log(await app.listen({ host: '127.0.0.1', port: 0 }));
