// Adding, changing and removing tasks and chunks.
import type { ReactNode } from "react";
import type { Chunk, Task } from "../../../shared/protocol/backlog.ts";
import { count } from "../../../shared/util/text.ts";
import { useLive } from "../../rpc/live-hooks.ts";
import type { FieldSpec } from "../parts/order-fields.tsx";
import { OrderButton } from "../parts/orders.tsx";
import { go } from "../route.ts";

const KEPT =
  "A copy of the task's file is kept under `removed` in Foreman's home. Sessions, runs and their cost stay on record.";

function taskFields(task?: Task): Record<"id" | "title" | "description", FieldSpec> {
  return {
    id: { label: "Id", isRequired: true, placeholder: "SHOP-7", initial: task?.id },
    title: { label: "Title", isRequired: true, initial: task?.title },
    description: { label: "Description", type: "lines", initial: task?.description ?? "" },
  };
}

function chunkFields(chunk?: Chunk): Record<"id" | "title" | "spec" | "verify", FieldSpec> {
  return {
    id: { label: "Id", isRequired: true, placeholder: "expiry", initial: chunk?.id },
    title: { label: "Title", isRequired: true, initial: chunk?.title },
    spec: { label: "Spec", type: "lines", initial: chunk?.spec },
    verify: { label: "Gate: the tests that prove it", type: "lines", initial: chunk?.verify ?? "" },
  };
}

export function AddTask(): ReactNode {
  const live = useLive();
  return (
    <OrderButton
      label="Add a task"
      kind="primary"
      warning="It becomes a file in `.foreman/tasks`, for you to commit."
      fields={{ ...taskFields(), source_ref: { label: "Where it comes from, such as a ticket" } }}
      order={async ({ id = "", title = "", ...more }) =>
        go("task", (await live.call("task/add", { task: id, title, ...more })).task.id)
      }
    />
  );
}

export function TaskForms({ task }: { task: Task }): ReactNode {
  const live = useLive();
  return (
    <>
      <OrderButton
        label="Add a chunk"
        about={task.id}
        fields={chunkFields()}
        order={({ id, title = "", ...more }) => live.call("chunk/add", { ref: `${task.id}/${id}`, title, ...more })}
      />
      <OrderButton
        label="Edit"
        about={task.id}
        fields={taskFields(task)}
        order={async (_, { changed: { id: new_id, ...changed }, expected: { id: _id, ...expected } }) =>
          go("task", (await live.call("task/edit", { task: task.id, new_id, ...changed, expected })).task.id)
        }
      />
      <OrderButton
        label="Remove"
        kind="danger"
        warning={`${task.id} is deleted, with ${count(task.chunks.length, "chunk")}. ${KEPT}`}
        order={() => live.call("task/remove", { task: task.id }).then(() => go("backlog"))}
      />
    </>
  );
}

export function ChunkForms({ taskId, chunk }: { taskId: string; chunk: Chunk }): ReactNode {
  const live = useLive();
  const ref = `${taskId}/${chunk.id}`;
  return (
    <>
      <OrderButton
        label="Edit"
        about={ref}
        fields={chunkFields(chunk)}
        order={async (_, { changed: { id: new_id, ...changed }, expected: { id: _id, ...expected } }) =>
          go("chunk", taskId, (await live.call("chunk/edit", { ref, new_id, ...changed, expected })).chunk.id)
        }
      />
      <OrderButton
        label="Remove"
        kind="danger"
        warning={`${ref} is deleted, with its notes, questions and decisions. ${KEPT}`}
        order={() => live.call("chunk/remove", { ref }).then(() => go("task", taskId))}
      />
    </>
  );
}
