import { once } from 'node:events';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { inProject, newProject, refusal, waitersReach } from '../support/project.ts';
import { startServer } from '../support/server.ts';
import { streamUrl } from '../support/streams.ts';
import { removeProject } from './support.ts';

test("a deleted project's waits and streams end on another server too", async () => {
  const here = await startServer();
  const there = await startServer({ storage: here.storage });
  const project = await newProject(here, 'Ann', 'Bob');
  await project.reserve('Bob', 'src');
  const far = inProject(there, project.key);
  const { cursor } = await far.project_status();
  const closed = once(new WebSocket(streamUrl(far, `?after=${cursor}`)), 'close');
  const waits = [
    far.inbox('Ann', { wait_seconds: 50 }),
    far.claim_task({ agent_name: 'Ann', wait_seconds: 50 }),
    far.reserve('Ann', 'src', { wait_seconds: 50 }),
  ].map((wait) => refusal(wait, 'project_not_found'));
  await waitersReach(there, 4);

  await removeProject(project);
  await waitersReach(there, 0);
  await Promise.all(waits);
  expect((await closed).map(String)).toEqual(['1008', 'project_not_found']);
});
