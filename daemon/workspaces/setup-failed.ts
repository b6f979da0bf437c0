import { indent } from "../../shared/util/text.ts";
import { isPlainInstall } from "../ecosystems/installs.ts";
import { Halt } from "../host/interruption.ts";

export class SetupFailed extends Halt {
  constructor(
    readonly command: string,
    readonly output: string,
  ) {
    const advice = "Fix its cause, or name another command with --setup.";
    super("setup_failed", `The set-up command \`${command}\` failed. ${advice}\n${indent(output.trim())}`);
  }

  /** A build can be broken through any file; an install, only through a manifest or by the network. */
  get isBuild(): boolean {
    return !isPlainInstall(this.command);
  }
}
