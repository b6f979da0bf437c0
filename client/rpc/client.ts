import { connect, type Socket } from "node:net";
import { JSONRPCClient, JSONRPCErrorCode, JSONRPCErrorException } from "json-rpc-2.0";
import { type ErrorCode, ForemanError, hasCode, messageOf } from "../../shared/errors.ts";
import { lineCutter } from "../../shared/lines.ts";
import type { Method, Notification, NotificationParams, ParamsIn, Result } from "../../shared/methods.ts";
import { type Home, isSocketFolderSafe } from "../../shared/paths.ts";

/** One connection to the daemon, typed by the method table. */
export class Client {
  /** Says whether the daemon ended on purpose. */
  readonly closed: Promise<{ onPurpose: boolean }>;
  readonly #rpc: JSONRPCClient;
  readonly #listeners = new Map<string, (params: never) => void>();

  private constructor(private readonly socket: Socket) {
    this.#rpc = new JSONRPCClient((request) => {
      if (socket.destroyed) throw new Error("The connection is closed.");
      socket.write(`${JSON.stringify(request)}\n`);
    });
    const receive = (line: string): void => {
      const message = JSON.parse(line);
      if ("method" in message) this.#listeners.get(message.method)?.(message.params as never);
      else this.#rpc.receive(message);
    };
    let onPurpose = false;
    this.on("daemon/stopping", () => {
      onPurpose = true;
    });
    socket.on("data", lineCutter(receive)).on("error", () => {});
    this.closed = new Promise((resolve) =>
      socket.on("close", () => {
        this.#rpc.rejectAllPendingRequests("The connection was lost.");
        resolve({ onPurpose });
      }),
    );
  }

  /** Null if no daemon is listening. */
  static connect(home: Home): Promise<Client | null> {
    const unreachable = (cause: string): ForemanError =>
      new ForemanError("daemon_unreachable", `Cannot use ${home.socket}: ${cause}`);
    return new Promise((resolve, reject) => {
      if (!isSocketFolderSafe(home)) throw unreachable("its folder is not private to you.");
      const socket = connect(home.socket, () => resolve(new Client(socket)));
      socket.once("error", (error) =>
        hasCode(error, "ENOENT", "ECONNREFUSED", "ENOTSOCK", "EAGAIN", "ECONNRESET")
          ? resolve(null)
          : reject(unreachable(error.message)),
      );
    });
  }

  async call<M extends Method>(method: M, params: ParamsIn<M>): Promise<Result<M>> {
    try {
      return await this.#rpc.request(method, params);
    } catch (error) {
      const { code, data } = error instanceof JSONRPCErrorException ? error : { code: 0, data: undefined };
      if (data?.code) throw new ForemanError(data.code as ErrorCode, messageOf(error), data.details);
      if (code === JSONRPCErrorCode.MethodNotFound) {
        throw new ForemanError(
          "version_mismatch",
          "The running daemon is too old for this command. Run `foreman daemon restart`.",
        );
      }
      throw new ForemanError(
        "daemon_unreachable",
        `The daemon did not answer. ${messageOf(error)} See \`foreman daemon logs\`.`,
      );
    }
  }

  on<N extends Notification>(name: N, listener: (params: NotificationParams<N>) => void): void {
    this.#listeners.set(name, listener);
  }

  close(): void {
    this.socket.destroy();
  }
}
