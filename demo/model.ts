// The scripted model. It keeps no state: each reply follows from the request alone, so a run survives a restart.
import { placeholder, sceneFor, scriptFor } from "./scenes.ts";
import type { Scene, Take } from "./script.ts";
import { filesOf } from "./takes.ts";

export interface Heard {
  instructions: string;
  input: string;
  /** How many replies the model has given in this conversation. */
  turn: number;
  /** What its tool calls have given so far. */
  results: string[];
}

interface Call {
  name: string;
  args: object;
}

export type Line = { json: object } | { calls: Call[] };

export function replyTo({ instructions, input, turn }: Heard): Line {
  const role = /^You are Foreman's (\w+(?:, answering|, drafting|, freeing)?)/.exec(instructions)?.[1];
  if (role === "planner, drafting") return { json: draft(input) };
  if (role === "planner") return { json: plan(input) };
  if (role === "replanner, freeing") return { json: { free: [] } };

  const [id = "", card = ""] = [...tagged(input, "card")][0] ?? [];
  const [requirement = "R0", body = ""] = [...tagged(input, "requirement")][0] ?? [];
  const scene = sceneFor(id, /^Title: (.*)/.exec(card)?.[1] ?? "") ?? placeholder(id, requirement, body);
  switch (role) {
    case "executor":
      return work(
        (input.includes("\n<rejection>\n") && scene.again) || scene.first,
        /^Gate: (.*)/m.exec(card)?.[1],
        turn,
      );
    case "verifier":
      return { json: scores(scene, input) };
    case "executor, answering":
      return {
        json:
          scene.appeal && input.includes("[criteria_unmet]")
            ? { stance: "dispute", ...scene.appeal }
            : { stance: "concede" },
      };
    case "arbiter":
      return {
        json: scene.appeal
          ? { decision: "overturn", explanation: scene.appeal.ruling }
          : { decision: "uphold", explanation: "The scripted model overturns nothing that it does not know." },
      };
    case "examiner":
      return { json: { path: "", walkthrough: scene.walkthrough, reason: "It is scripted." } };
    default:
      return { json: input.includes("[answered]") ? unchanged(scene) : repair(scene) };
  }
}

/** The bodies of a prompt's tags of one name, by their ids. */
export function tagged(input: string, name: string): Map<string, string> {
  const tags = input.matchAll(new RegExp(`^<${name} id="([^"]+)">\\n(.*?)\\n</${name}>$`, "gms"));
  return new Map([...tags].map(([, id = "", body = ""]) => [id, body]));
}

function listAfter(input: string, label: string): string[] {
  return [...input.matchAll(new RegExp(`^${label}: ([^.]*)\\.`, "gm"))].at(-1)?.[1]?.split(", ") ?? [];
}

/** One item a sentence. */
function draft(input: string): object {
  const material = /^<material>\n(.*)\n<\/material>$/ms.exec(input)?.[1] ?? "";
  const sentences = material.split(/(?<=[.!?])\s+|\n+/).map((text) => text.replace(/^[^\p{L}]+(x\] )?/u, ""));
  return {
    items: sentences.filter(Boolean).map((text) => ({ text })),
    questions: ["The scripted model only splits your text into sentences. Is that what you wanted?"],
  };
}

function plan(input: string): object {
  const requirements = tagged(input, "requirement");
  const due = listAfter(input, "Plan now");
  const script = scriptFor(requirements);
  const cards = script?.scenes.map(({ card }) => card).filter(({ covers }) => covers.some((id) => due.includes(id)));
  // The script's ids are taken if a person has had an item planned again.
  if (cards && !cards.some(({ id }) => input.includes(`\n${id} (`))) return { sweep: "node --test", cards };
  const first = Number(/Number your cards from T(\d+)/.exec(input)?.[1]);
  const idAt = (index: number): string => `T${String(first + index).padStart(2, "0")}`;
  return { cards: due.map((id, index) => placeholder(idAt(index), id, requirements.get(id) ?? "").card) };
}

export function writing(files: Record<string, string>): Call[] {
  return Object.entries(files).map(([path, content]) => ({ name: "write_file", args: { path, content } }));
}

function work(take: Take, gate: string | undefined, turn: number): Line {
  const writes = writing(filesOf(take));
  const check = take.hasty || !gate ? [] : [{ name: "run_command", args: { command: gate } }];
  return {
    calls: turn === 0 ? [...writes, ...check] : [{ name: "done", args: { outcome: "done", summary: take.summary } }],
  };
}

function scores({ appeal, flaw }: Scene, input: string): object {
  const objected = flaw && input.includes(flaw.text) ? flaw : appeal;
  const score = (id: string): object =>
    id === objected?.criterion ? { id, score: "not_satisfied", note: objected.objection } : { id, score: "satisfied" };
  return { scores: listAfter(input, "Score").map(score) };
}

function unchanged({ card }: Scene): object {
  return { diagnosis: "The scripted model cannot read what you said, and leaves the card as it is.", cards: [card] };
}

function repair({ card, repair: mend }: Scene): object {
  if (mend) return { diagnosis: mend.diagnosis, cards: [{ ...card, test_strategy: mend.gate }] };
  return {
    diagnosis: "The scripted model writes only placeholders.",
    question: "This card needs real work. Run it without --mock.",
  };
}
