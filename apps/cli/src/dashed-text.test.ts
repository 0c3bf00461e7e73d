import { Command } from 'commander';
import { expect, test, vi } from 'vitest';
import { addMailCommands } from './commands/mail-commands.ts';
import { addWorkCommands } from './commands/work-commands.ts';
import { protectDashedText } from './dashed-text.ts';

/** What the real commands would be run with, and what is said on stderr. */
function parse(...args) {
  const seen = { stderr: '' };
  function write(text) {
    seen.stderr += text;
  }
  const program = new Command().version('1').exitOverride().configureOutput({ writeErr: write, writeOut: write });
  addMailCommands(program);
  addWorkCommands(program);
  for (const command of program.commands.flatMap((one) => [one, ...one.commands]))
    command.action(() => Object.assign(seen, { args: command.args, options: command.optsWithGlobals() }));
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation(write);
  try {
    program.parse(protectDashedText(program, args), { from: 'user' });
  } catch (error) {
    seen.exitCode = error.exitCode;
  }
  stderr.mockRestore();
  return seen;
}

const TEXTS = [
  '- item',
  '- a\n- b',
  '--flag is broken',
  '--json is broken',
  '-1',
  '-5%',
  '->',
  '---',
  '-V2 is out',
  '-_-',
];

test.each(TEXTS)('%j is text, and the options around it still count', (text) => {
  for (const [command, ...operands] of [['send', 'Ann'], ['reply', '7'], ['answer', '7'], ['search']]) {
    expect(parse(command, '-p', 'x', ...operands, 'a', text, 'b', '--json')).toEqual({
      args: [...operands, 'a', text, 'b'],
      options: { project: 'x', json: true },
      stderr: '',
    });
  }
  for (const command of ['thread', 'reserve', 'release']) expect(parse(command, text).args).toEqual([text]);
});

test.each([...TEXTS, '--', '-V', '--version', '--help', '--json'])('%j is the value of any option', (text) => {
  expect(parse('send', 'Ann', '-s', text, '--topic', text, 'Hi').options).toEqual({ subject: text, topic: text });
  expect(parse('reserve', 'a.ts', '-r', text).options).toEqual({ reason: text });
  expect(parse('release', '--note', text).options).toEqual({ note: text });
  expect(parse('tasks', 'import', 'a.md', '-t', text).options).toEqual({ thread: text });
  expect(parse('lock', '-r', text, 'build', '--', 'ls', '-l')).toMatchObject({
    args: ['build', 'ls', '-l'],
    options: { reason: text },
  });
});

test('a search takes its exclusions unquoted', () => {
  expect(parse('search', 'cache', '-draft', '-from:Ann', '-n5')).toEqual({
    args: ['cache', '-draft', '-from:Ann'],
    options: { limit: 5 },
    stderr: '',
  });
});

test.each(['--urgnet', '--force=yes', '-x', '-Very'])('%j may be a mistyped option, so it needs "--"', (text) => {
  expect(parse('send', 'Ann', '- item', text)).toEqual({
    exitCode: 1,
    stderr: expect.stringMatching(/unknown option.*Put "--" before/s),
  });
  expect(parse('send', 'Ann', '- item', '--', text).args).toEqual(['Ann', '- item', text]);
});

test('a word that is taken for an option is pointed out', () => {
  expect(parse('send', 'Ann', 'use', '--json', 'here').stderr).toContain('"--json" was read as an option');
  expect(parse('send', 'Ann', 'use', '--topic=x', 'here').stderr).toContain('"--topic=x" was read as an option');
  for (const flag of ['-h', '--version']) expect(parse('send', 'Ann', flag).stderr).toContain('nothing else was done');
  expect(parse('send', 'Ann', '-stop the build').stderr).toContain('was read as --subject "top the build"');
  expect(parse('search', 'cache', '-prod').stderr).toContain('was read as --project "rod"');
});

test('an option without its value is still refused', () => {
  expect(parse('send', 'Ann', '- item', '-s')).toEqual({
    exitCode: 1,
    stderr: expect.stringContaining('argument missing'),
  });
});
