import type { ReactNode } from "react";
import type { Order } from "../../../shared/protocol/run.ts";
import { describeOrder, labelOfOrder } from "../../../shared/view/orders.ts";
import { Chip, Inline } from "../parts/basics.tsx";

export function OrderList({
  orders,
  before,
}: {
  orders: readonly Order[];
  before?(order: Order): ReactNode;
}): ReactNode {
  const row = (order: Order, index: number): ReactNode => (
    <li key={index} className="flex items-start gap-3">
      {before?.(order)}
      <Chip tone={order.kind === "rebase_failed" ? "bad" : "notable"}>{labelOfOrder(order)}</Chip>
      <span className="line-clamp-6 flex-1">
        <Inline text={describeOrder(order)} />
      </span>
    </li>
  );
  return <ol className="flex max-h-80 flex-col gap-2 overflow-auto">{orders.map(row)}</ol>;
}
