import { writeFile } from "node:fs/promises";
import path from "node:path";
import type { Image } from "../models/conversation.ts";
import { base64Of } from "../models/conversation.ts";

/** For a program that takes images as files. Gives their paths, in the same order. */
export function writeImages(images: readonly Image[] | undefined, folder: string): Promise<string[]> {
  return Promise.all(
    (images ?? []).map(async (image, index) => {
      const file = path.join(folder, `picture-${index + 1}.png`);
      await writeFile(file, base64Of(image), "base64");
      return file;
    }),
  );
}
