import { Component, type ReactNode } from 'react';
import { Failure } from '../ui/failure.tsx';
import { FrontPage } from './front-page.tsx';

/** Without this, a fault while drawing leaves a blank page. */
export class CrashGuard extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <FrontPage title="The inbox has failed">
        <Failure error={this.state.error} />
        <p>
          Your drafts are saved. <a href="/">Open the inbox again</a>, and please report this.
        </p>
      </FrontPage>
    );
  }
}
