import { createClient } from '@agent-mail/client';
import { createRoot } from 'react-dom/client';

const root = document.getElementById('root');
const { items } = await createClient({ url: location.origin }).list_projects({ limit: 500 });
if (root) {
  createRoot(root).render(
    <main>
      <h1>Agent Mail</h1>
      <ul>
        {items.map((project) => (
          <li key={project.id}>{project.human_key}</li>
        ))}
      </ul>
    </main>,
  );
}
