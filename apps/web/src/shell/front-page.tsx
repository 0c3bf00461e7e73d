import type { ReactNode } from 'react';
import logo from '../logo.svg';

/** A page outside any project. */
export function FrontPage({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="front-page">
      <div>
        <img src={logo} alt="Agent Mail" width={40} height={40} />
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}
