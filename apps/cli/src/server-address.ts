import type { Checkout } from '@agent-mail/checkout';
import { baseUrlOf } from '@agent-mail/client';
import { isTokenText } from '@agent-mail/protocol';
import { readCheckoutSettings } from './checkout-settings.ts';
import { variable } from './environment.ts';
import { CommandError } from './exit-codes.ts';

export interface ServerAddress {
  url: string;
  token?: string;
}

/** AGENT_MAIL_URL, else the address that `setup` recorded in this checkout, else the default. */
export function serverAddress(checkout: Checkout | undefined): ServerAddress {
  const token = variable('AGENT_MAIL_TOKEN')?.trim();
  if (token && !isTokenText(token)) {
    throw new CommandError('AGENT_MAIL_TOKEN holds a space or a character that no token has. Copy the token again.');
  }
  return { url: baseUrlOf(variable('AGENT_MAIL_URL')?.trim() ?? readCheckoutSettings(checkout).url), token };
}
