import { antigravity } from './antigravity.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { opencode } from './opencode.ts';
import type { Provider } from './provider.ts';

export const builtInProviders = new Map<string, Provider>(Object.entries({ codex, opencode, claude, antigravity }));
