import { EventEmitter } from "node:events";

/** Calls `listener` after each event of any emitter in this process, for runners that give no handle on their own. */
export function afterEachEvent(
  listener: (emitter: EventEmitter, event: string | symbol, args: unknown[]) => void,
): void {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (this: EventEmitter, event: string | symbol, ...args: unknown[]): boolean {
    const wasHeard = emit.call(this, event, ...args);
    listener(this, event, args);
    return wasHeard;
  };
}
