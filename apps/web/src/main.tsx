import './zod-settings.ts';
import './styles/index.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { cache } from './data/cache.ts';
import { App } from './shell/app.tsx';
import { CrashGuard } from './shell/crash-guard.tsx';

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={cache}>
      <CrashGuard>
        <App />
      </CrashGuard>
    </QueryClientProvider>,
  );
}
