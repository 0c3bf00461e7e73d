import { type SubmitEvent, useEffect, useState } from 'react';
import { clientWith, hasCode } from '../data/api.ts';
import { navigate, useRoute } from '../state/navigation.ts';
import { refusedToken, token } from '../state/session.ts';
import { useStore } from '../state/store.ts';
import { Command } from '../ui/empty.tsx';
import { Failure } from '../ui/failure.tsx';
import { Icon } from '../ui/icon.tsx';
import { FrontPage } from './front-page.tsx';

const NOT_ACCEPTED = 'The server does not accept this token. Check that it is whole, or ask for a new one.';

export function SignIn({ wasRefused }: { wasRefused: boolean }) {
  const { slug } = useRoute();
  const [typed, setTyped] = useState('');
  const [error, setError] = useState<unknown>(wasRefused && 'Your token no longer works. Sign in with another.');
  const [busy, setBusy] = useState(false);
  useEffect(() => {
    document.title = 'Sign in · Agent Mail';
  }, []);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const given = typed.trim().replace(/^Bearer\s+/i, '');
    setBusy(true);
    try {
      const client = clientWith(given);
      await client.read_scope();
      // The address may be left over from another project's token.
      if (slug)
        await client.read_project({ project_key: slug }).catch((error) => hasCode(error, 'forbidden') && navigate('/'));
      token.set(given);
      refusedToken.set(undefined);
    } catch (refusal) {
      setError(hasCode(refusal, 'unauthorized') ? NOT_ACCEPTED : refusal);
    }
    setBusy(false);
  }

  return (
    <FrontPage title="Sign in to Agent Mail">
      <form onSubmit={submit}>
        <label className="field">
          Token
          <input
            type="password"
            autoComplete="current-password"
            required
            // biome-ignore lint/a11y/noAutofocus: the page has nothing else to do
            autoFocus
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
        <Failure error={error} />
        <button type="submit" className="primary" disabled={busy}>
          Sign in
        </button>
      </form>
      <p>The token stays in this browser until you sign out. Whoever runs the server can make you one:</p>
      <Command text="agent-mail token create --scope human --project <key>" />
    </FrontPage>
  );
}

export function SignOutButton() {
  if (!useStore(token)) return null;
  return (
    <button type="button" className="quiet" aria-label="Sign out" title="Sign out" onClick={() => token.set('')}>
      <Icon name="sign-out" />
    </button>
  );
}
