import { type Command, Option } from 'commander';
import { actingCommand, anId, projectCommand, withPaging, withWait } from './common-options.ts';

const TEXT = 'the text, in Markdown (default: stdin); after "--" it may look like an option';
const BODY_FILE = ['--body-file <file>', 'read the text from this file, or - for stdin'] as const;

export function addMailCommands(program: Command): void {
  actingCommand(program, 'send', 'send a message')
    .argument('<to>', 'agents separated by commas, "all" or "human"')
    .argument('[text...]', TEXT)
    .option(...BODY_FILE)
    .option('-s, --subject <text>', "the subject (default: the text's first line)")
    .option('-t, --thread <id>', 'the thread, which needs no creating')
    .option('--cc <agents>', 'more recipients, separated by commas')
    .option('--topic <topic>', 'a label to filter by')
    .addOption(new Option('--importance <level>', 'how important it is').choices(['low', 'normal', 'high', 'urgent']))
    .option('--ack', 'ask for an acknowledgement')
    .addHelpText('after', '\nExample:\n  git diff --stat | agent-mail send lead,worker-2 -s "Ready for review" -t bd-7')
    .action(async (to, words, options) => (await import('./send.ts')).runSend(to, words, options));

  actingCommand(program, 'reply', "reply to a message's sender, in its thread")
    .argument('<id>', 'the message', anId)
    .argument('[text...]', TEXT)
    .option(...BODY_FILE)
    .action(async (id, words, options) => (await import('./send.ts')).runReply(id, words, options));

  actingCommand(program, 'answer', 'answer a question; "status" lists the open ones')
    .argument('<id>', 'the question', anId)
    .argument('[text...]', TEXT)
    .option(...BODY_FILE)
    .action(async (id, words, options) => (await import('./send.ts')).runAnswer(id, words, options));

  withWait(withPaging(actingCommand(program, 'inbox', 'list your mail, or wait for new mail')), 'there is new mail')
    .option('--after <id>', 'only later messages, oldest first', anId)
    .option('--unread', 'only unread messages')
    .option('-t, --thread <id>', 'only messages of this thread')
    .option('--full', 'print whole messages instead of a table')
    .option('--mark-read', 'print whole messages and mark them as read; nothing else here changes them')
    .addHelpText('after', '\nExample:\n  while mail=$(agent-mail inbox --wait --mark-read --json); do ...; done')
    .action(async (options) => (await import('./inbox.ts')).runInbox(options));

  withPaging(projectCommand(program, 'thread', 'print a thread, or list the threads'))
    .argument('[id]', 'the thread, or one of its messages')
    .addOption(new Option('--markdown', 'print a transcript in Markdown').conflicts('json'))
    .action(async (id, options) => (await import('./threads.ts')).runThread(id, options));

  withPaging(projectCommand(program, 'search', 'search all mail of the project'))
    .argument('[query...]', 'words, "phrases", -word, OR, from:, to:, subject:, thread:, topic:')
    .addHelpText('after', `\nExample:\n  agent-mail search 'from:lead "token refresh" -draft'`)
    .action(async (words, options) => (await import('./threads.ts')).runSearch(words, options));
}
