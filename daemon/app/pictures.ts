// A worker, which may be another machine, gives pictures as `data:` addresses. The daemon keeps them as files.

import { mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import type { Picture } from "../../shared/protocol/app.ts";
import { digest } from "../../shared/util/paths.ts";
import { nullIfMissing } from "../host/files.ts";
import type { Image } from "../models/conversation.ts";

const PNG = "data:image/png;base64,";

/** A copy of a result, in which each picture is the path of a file in `folder`. */
export function withPicturesSaved<Result extends object>(result: Result, folder: string): Result {
  return JSON.parse(JSON.stringify(result), (key, value) => {
    if ((key !== "before" && key !== "after") || typeof value !== "string" || !value.startsWith(PNG)) return value;
    return savePicture(value, folder);
  });
}

/** Its name comes from its content, so a picture that many cards show is kept once. */
export function savePicture(url: string, folder: string): string {
  const file = path.join(folder, `${digest(url)}.png`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(file, Buffer.from(url.slice(PNG.length), "base64"));
  return file;
}

/** Null for a file that is gone. */
export async function readPicture(file: string): Promise<string | null> {
  const png = await readFile(file).catch(nullIfMissing);
  return png && PNG + png.toString("base64");
}

/** For a model: each picture from before the change, and then the one from after it. */
export async function imagesOf(pictures: readonly Picture[]): Promise<Image[]> {
  const images: Image[] = [];
  for (const picture of pictures) {
    for (const when of ["before", "after"] as const) {
      const url = picture[when] && (await readPicture(picture[when]));
      if (url) images.push({ name: `${picture.name}, ${when} the change`, url });
    }
  }
  return images;
}
