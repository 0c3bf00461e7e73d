import { HUMAN } from '@agent-mail/protocol';
import { useTasks } from '../data/queries.ts';
import { useRoute } from '../state/navigation.ts';
import { idFrom } from '../state/routes.ts';
import { CallCommand, Empty } from '../ui/empty.tsx';
import { Pending } from '../ui/failure.tsx';
import { SplitView } from '../ui/split-view.tsx';
import { TaskList } from './task-list.tsx';
import { TaskPane } from './task-pane.tsx';

export function TasksView() {
  const openId = idFrom(useRoute().item);
  const tasks = useTasks();
  const list = (
    <>
      <div className="list-header">
        <h1>Tasks</h1>
      </div>
      {!tasks.data && <Pending query={tasks} />}
      {tasks.data?.length === 0 && (
        <Empty title="No tasks yet">
          <p>Add one, and an agent can claim it:</p>
          <CallCommand tool="create_task" input={{ agent_name: HUMAN, subject: 'Fix the flaky test' }} />
        </Empty>
      )}
      {Boolean(tasks.data?.length) && <TaskList tasks={tasks.data ?? []} openId={openId} />}
    </>
  );
  return (
    <SplitView list={list} isOpen={openId !== undefined}>
      {openId === undefined ? (
        <Empty title="Choose a task">
          <p>
            <kbd>j</kbd> and <kbd>k</kbd> move through the list.
          </p>
        </Empty>
      ) : (
        <TaskPane key={openId} id={openId} all={tasks.data ?? []} />
      )}
    </SplitView>
  );
}
