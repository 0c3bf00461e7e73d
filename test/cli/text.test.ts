// @module-tag slow
import { expect, test } from 'vitest';
import { scriptCall } from '../mcp/bare-http.ts';
import { refusal } from '../support/project.ts';
import { useServer } from '../support/server.ts';
import { hostIn } from './host.ts';
import { newTeam } from './repository.ts';

const server = useServer();

test('text that starts with a dash arrives', { tags: 'smoke' }, async () => {
  const { repository, project } = await newTeam(server);
  await repository.ok(['send', 'Ann', '- item', '-s', '-V2 is out']);
  expect(await project.inbox('Ann')).toMatchObject([{ body_md: '- item', subject: '-V2 is out' }]);
});

test('--body-file sends, replies and answers with a file as Windows saves it', async () => {
  const { repository, project } = await newTeam(server);
  const { id } = await project.ask_question({ sender_name: 'Ann', to: ['human'], question: 'Which?' });
  repository.write('note.md', Buffer.from('\ufeff- café\r\n- tea', 'utf16le'));
  const commands = [
    ['send', 'Ann'],
    ['reply', `${id}`],
    ['answer', `${id}`],
  ];
  await Promise.all(commands.map((args) => repository.ok([...args, '--body-file', 'note.md'])));
  expect((await project.inbox('Ann')).map(({ body_md }) => body_md)).toEqual(Array(3).fill('- café\n- tea'));
});

test('a --body-file that cannot be sent is refused by name and cause', async () => {
  const { repository, project } = await newTeam(server);
  repository.write('latin.md', Buffer.from('ok\ncafé', 'latin1'));
  repository.write('large.md', 'x'.repeat(300_000));
  repository.write('binary', 'a\0b');
  const causes = [
    [['missing.md'], 'missing.md: there is no such file'],
    [['latin.md'], 'latin.md is not UTF-8 text at line 2'],
    [['large.md'], 'large.md: it is larger than 256 KiB'],
    [['binary'], 'binary, line 1: this has NUL bytes'],
    [['latin.md', 'Hello'], 'both a text and --body-file'],
  ];
  const results = await Promise.all(causes.map(([args]) => repository.run(['send', 'Ann', '--body-file', ...args])));
  expect(results).toMatchObject(causes.map(([, cause]) => ({ code: 1, stderr: expect.stringContaining(cause) })));
  expect(await project.inbox('Ann')).toEqual([]);
});

test('thread, inbox and search say what they made of an id or a name', async () => {
  const { repository, project } = await newTeam(server);
  const { id } = await project.send('Ann', 'human', 'Hello', { thread_id: 'bd-7' });
  const [thread, json, inbox, search] = await Promise.all([
    repository.run(['thread', `${id}`]),
    repository.json(['thread', `${id}`]),
    repository.run(['inbox', '-t', 'BD-7']),
    repository.run(['search', 'from:', 'Anne']),
  ]);
  expect(thread).toMatchObject({
    stdout: expect.stringContaining('    Hello'),
    stderr: expect.stringContaining(`Message ${id} is in thread "bd-7"`),
  });
  expect(json).toMatchObject({ items: [], meant_thread_id: 'bd-7' });
  expect(inbox.stderr).toContain('but there is "bd-7"');
  expect(search.stderr).toContain('The nearest names are Ann');

  const waiting = repository.launch(['inbox', '--wait', '-t', 'BD-7']);
  await waiting.printed(/but there is "bd-7"/, 'stderr');
  await waiting.stop();
});

test('a paused lease is called paused wherever it is put into words', async () => {
  const { repository, project } = await newTeam(server);
  await project.create_task({ agent_name: 'Ann', subject: 'Work', paths: ['src'] });
  await project.claim_task({ agent_name: 'Ann' });
  await project.report_status({ agent_name: 'Ann', state: 'hil', reason: 'Which colour?' });
  repository.write('src/a.ts');
  repository.git('add', '.');
  const printed = (args) => repository.run(args, { as: 'Bob' }).then(({ stdout, stderr }) => stdout + stderr);
  const request = { project_key: project.key, agent_name: 'Bob', paths: ['src/a.ts'] };
  const texts = await Promise.all([
    printed(['status']),
    printed(['reserve', 'src/a.ts']),
    printed(['guard']),
    hostIn(repository, { as: 'Ann' }).context('SessionStart'),
    hostIn(repository, { as: 'Bob' })
      .before('Edit', { file_path: repository.path('src/a.ts') })
      .then((denial) => denial.permissionDecisionReason),
    refusal(project.reserve('Bob', 'src/a.ts'), 'reservation_conflict').then(({ message }) => message),
    scriptCall(server.url, 'file_reservation_paths', request).then(
      ({ structuredContent }) => structuredContent.next_step,
    ),
  ]);
  for (const text of texts) {
    expect(text).toContain('paused');
    expect(text).not.toMatch(/9999-|in \d{5,}d/);
  }
  expect((await project.list_file_reservations({})).items).toMatchObject([
    { expires_ts: '9999-12-31T23:59:59.000000Z' },
  ]);
});
