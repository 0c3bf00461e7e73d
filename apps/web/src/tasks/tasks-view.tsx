import { HUMAN, type Task } from '@agent-mail/protocol';
import { useTasks } from '../data/queries.ts';
import { useRoute } from '../state/navigation.ts';
import { idFrom } from '../state/routes.ts';
import { CallCommand, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { loadedWhenShown } from '../ui/loaded-when-shown.tsx';
import { SplitView } from '../ui/split-view.tsx';
import { isNamedBy, useFoundTasks } from './queries.ts';
import { TaskFilters, useFilters } from './task-filters.tsx';
import { TaskList } from './task-list.tsx';

const TaskPane = loadedWhenShown(async () => (await import('./task-pane.tsx')).TaskPane);
const NewTaskPane = loadedWhenShown(async () => (await import('./task-pane.tsx')).NewTaskPane);
const TaskGraph = loadedWhenShown(async () => (await import('./graph/task-graph.tsx')).TaskGraph);

function ChosenTasks({ all, openId }: { all: Task[]; openId?: number }) {
  const { q, thread, isGraph } = useFilters();
  const found = useFoundTasks(q);
  if (all.length === 0) {
    return (
      <Empty title="No tasks yet">
        <p>Add one with “New task”, and an agent can claim it. Or from a terminal:</p>
        <CallCommand tool="create_task" input={{ agent_name: HUMAN, subject: 'Fix the flaky test' }} />
      </Empty>
    );
  }
  if (q && !found.data) return <Pending query={found} />;

  const foundIds = new Set(found.data?.map(({ id }) => id));
  const tasks = all.filter(
    (task) => (!thread || task.thread_id === thread) && (!q || foundIds.has(task.id) || isNamedBy(task, q)),
  );
  if (tasks.length === 0) return <Empty title="No task matches">Try another word, or another thread.</Empty>;
  if (!isGraph) return <TaskList tasks={tasks} openId={openId} />;
  return <TaskGraph key={JSON.stringify([q, thread])} tasks={tasks} all={all} openId={openId} />;
}

export function TasksView() {
  const { item } = useRoute();
  const [openId, isNew] = [idFrom(item), item === 'new'];
  const { isGraph } = useFilters();
  const tasks = useTasks();
  const all = tasks.data ?? [];
  const list = (
    <>
      <TaskFilters all={all} />
      {tasks.data ? <ChosenTasks all={all} openId={openId} /> : <Pending query={tasks} />}
    </>
  );
  const isOpen = isNew || openId !== undefined;
  return (
    <SplitView list={list} isOpen={isOpen} isListWide={isGraph}>
      {isNew && <NewTaskPane all={all} />}
      {openId !== undefined && <TaskPane key={openId} id={openId} all={all} />}
      {!isOpen && (
        <Empty title="Choose a task">
          <p>
            <kbd>j</kbd> and <kbd>k</kbd> move through the list.
          </p>
        </Empty>
      )}
    </SplitView>
  );
}
