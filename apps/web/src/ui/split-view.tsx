import type { ReactNode } from 'react';
import { Icon } from './icon.tsx';
import { Link } from './link.tsx';

interface SplitProps {
  list: ReactNode;
  isOpen: boolean;
  /** Gives the list all the room that an open item does not need. */
  isListWide?: boolean;
  children: ReactNode;
}

/** A list beside what is open from it. A narrow screen shows one of the two. */
export function SplitView({ list, isOpen, isListWide, children }: SplitProps) {
  return (
    <div className={['split', isOpen && 'is-open', isListWide && 'wide-list'].filter(Boolean).join(' ')}>
      <div className="list-pane">{list}</div>
      <div className="reading-pane">{children}</div>
    </div>
  );
}

export function PaneHeader({ back, title, children }: { back: string; title: string; children?: ReactNode }) {
  return (
    <header className="pane-header">
      <Link className="button quiet back" href={back} aria-label="Back to the list">
        <Icon name="back" />
      </Link>
      <div>
        <h2 dir="auto" title={title}>
          {title}
        </h2>
        <div className="facts">{children}</div>
      </div>
    </header>
  );
}
