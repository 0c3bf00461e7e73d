import { savedText } from '../state/saved-text.ts';
import { Icon } from '../ui/icon.tsx';

/** Empty while the page follows the system. */
const theme = savedText('theme');

const apply = () => document.documentElement.setAttribute('data-theme', theme.get());
theme.subscribe(apply);
apply();

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (theme.get() || system) === 'dark' ? 'light' : 'dark';
  theme.set(next === system ? '' : next);
}

export function ThemeButton() {
  return (
    <button type="button" className="quiet" aria-label="Switch theme" title="Light or dark" onClick={switchTheme}>
      <Icon name="theme" />
    </button>
  );
}
