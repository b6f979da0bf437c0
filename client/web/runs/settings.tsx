// A new run's settings. What is left empty is Foreman's to choose.
import { type ComponentProps, type ReactNode, useState } from "react";
import type { RunOptions } from "../../../shared/protocol/options.ts";
import type { Ask } from "../../rpc/live.ts";
import { useAnswer } from "../../rpc/live-hooks.ts";
import { Panel } from "../parts/basics.tsx";
import { Checkbox, Select, TextField } from "../parts/controls.tsx";

const ROLES = ["planner", "executor", "verifier", "arbiter"] as const;
const CUSTOM = " custom";
const NAMES = { "": "Automatic", [CUSTOM]: "Custom…", native: "Model API", command: "Custom command…" };
const AGENT_MODELS: Partial<Record<string, string[]>> = { "claude-code": ["opus", "sonnet", "haiku"] };

export const FIRST_SETTINGS = {
  isDemo: false,
  pace: "0.5",
  folder: "",
  package: "",
  isConfirmed: false,
  reviewsPlan: false,
  examines: true,
  backend: "",
  command: "",
  workers: "",
  budget: "",
  planner: "",
  executor: "",
  verifier: "",
  arbiter: "",
  setup: "",
  sweep: "",
  takesDirty: false,
  isGatesOnly: false,
};
type Values = typeof FIRST_SETTINGS;

function needsCommand({ backend }: Values): boolean {
  return backend === "command" || backend === "acp";
}

export function requestFrom(values: Values): Omit<Ask<"run/start">, "checklist"> {
  const { isDemo, pace, folder, reviewsPlan, backend, command, workers, budget } = values;
  const models = Object.fromEntries(ROLES.map((role) => [`${role}_model`, values[role].trim()]));
  const cast = isDemo
    ? { mock: true, mock_delay: pace }
    : { backend, agent_command: needsCommand(values) && command, budget, gates_only: values.isGatesOnly, ...models };
  const given = Object.entries({
    ...cast,
    workers,
    ...(folder.trim() && { package: values.package.trim(), setup: values.setup.trim(), sweep: values.sweep.trim() }),
    review_plan: reviewsPlan,
    examiner: !values.examines && "off",
  }).filter(([, value]) => value);
  return { project_dir: folder.trim() || undefined, options: Object.fromEntries(given) as RunOptions };
}

interface SettingsProps {
  value: Values;
  onChange(change: Partial<Values>): void;
}

type KeyOf<Type> = { [Key in keyof Values]: Values[Key] extends Type ? Key : never }[keyof Values];

interface Controls {
  input(label: string, key: KeyOf<string>, props: Partial<ComponentProps<typeof TextField>>): ReactNode;
  box(key: KeyOf<boolean>, label: string, note?: string): ReactNode;
}

function controlsFor({ value, onChange }: SettingsProps): Controls {
  return {
    input: (label, key, props) => (
      <TextField label={label} value={value[key]} onChange={(text) => onChange({ [key]: text })} {...props} />
    ),
    box: (key, label, note) => (
      <Checkbox checked={value[key]} onChange={(isTicked) => onChange({ [key]: isTicked })}>
        {label} {note && <span className="text-quiet">· {note}</span>}
      </Checkbox>
    ),
  };
}

export function Settings({ value, onChange }: SettingsProps): ReactNode {
  const config = useAnswer("daemon/config", {}).value?.config;
  const { isDemo, backend } = value;
  const { input, box } = controlsFor({ value, onChange });
  const ofKeys = config?.providers.flatMap(({ present, models }) => (present ? models : [])) ?? [];
  const models = AGENT_MODELS[backend] ?? (backend === "" || backend === "native" ? ofKeys : []);
  return (
    <>
      <Panel title="Who does the work">
        {box("isDemo", "Demo mode", "a scripted model, which needs no key and can build only the templates")}
        {!isDemo && (
          <Select
            label="Backend"
            value={backend}
            options={["", ...(config?.backends ?? [])]}
            names={NAMES}
            onChange={(backend) => onChange({ backend })}
          />
        )}
        {!isDemo &&
          needsCommand(value) &&
          input("The agent's command", "command", { required: true, placeholder: "my-agent --yes" })}
        <div className="grid grid-cols-2 gap-3">
          {!isDemo &&
            ROLES.map((role) => (
              <ModelChoice
                key={role}
                role={role}
                models={models}
                model={value[role]}
                onChange={(model) => onChange({ [role]: model })}
              />
            ))}
          {input("Workers", "workers", { type: "number", min: 1, placeholder: "3" })}
          {isDemo
            ? input("Pace, in seconds a reply", "pace", { type: "number", min: 0, step: "any" })
            : input("Budget, in dollars", "budget", {
                type: "number",
                min: 0.01,
                step: "any",
                placeholder: "Automatic",
              })}
        </div>
        {box("examines", "Examiner", "a second role writes tests that the executor never sees")}
        {!isDemo && box("isGatesOnly", "Only gates", "no model plans or judges, and each item needs a verify: line")}
        {box("reviewsPlan", "Let me approve the plan first")}
      </Panel>
      <Place value={value} onChange={onChange} example={config?.cwd} />
    </>
  );
}

function Place({ value, onChange, example }: SettingsProps & { example?: string }): ReactNode {
  const { input, box } = controlsFor({ value, onChange });
  return (
    <Panel title="Where">
      <TextField
        label="Folder of an existing project; leave it empty for a new one"
        value={value.folder}
        placeholder={example}
        pattern="\s*/.*"
        title="The whole path, from /"
        onChange={(folder) => onChange({ folder, isConfirmed: false })}
      />
      {value.folder.trim() && (
        <>
          {input("Package, if it is a monorepo", "package", { placeholder: "packages/shop" })}
          {input("Set-up", "setup", { placeholder: "Found in the project" })}
          {input("Sweep: the tests that must keep passing", "sweep", { placeholder: "Found in the project" })}
          {box("takesDirty", "Include uncommitted work")}
          {box(
            "isConfirmed",
            "Agents may run this project's commands as me. Their work goes to a new branch, and my checkout stays as it is.",
          )}
        </>
      )}
    </Panel>
  );
}

function ModelChoice({
  role,
  model,
  models,
  onChange,
}: {
  role: string;
  model: string;
  models: string[];
  onChange(model: string): void;
}): ReactNode {
  const [wantsCustom, wantCustom] = useState(false);
  const isCustom = wantsCustom || (model !== "" && !models.includes(model));
  const label = `${role[0]?.toUpperCase()}${role.slice(1)}'s model`;
  const choose = (choice: string): void => {
    wantCustom(choice === CUSTOM);
    onChange(choice === CUSTOM ? "" : choice);
  };
  return (
    <div className="flex flex-col gap-1">
      <Select
        label={label}
        value={isCustom ? CUSTOM : model}
        options={["", ...models, CUSTOM]}
        names={NAMES}
        onChange={choose}
      />
      {isCustom && (
        <input
          aria-label={`${label}, by name`}
          required
          placeholder="Its name"
          value={model}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </div>
  );
}
