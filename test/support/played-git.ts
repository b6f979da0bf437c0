// A repository in memory, with as much of Git as the run loop uses. Real Git would take real time, and a seed would not
// give the same schedule twice.

export type Files = Record<string, string>;

interface Commit {
  files: Files;
  parents: string[];
  message: string;
  authored: number;
}

/** Trees and commits are both commits here. */
export class PlayedGit {
  commits = new Map<string, Commit>([["a", { files: { private: "" }, parents: [], message: "Start", authored: 0 }]]);
  refs = new Map([["refs/heads/trunk", "a"]]);

  filesOf = (commit: string) => this.#get(commit).files;

  add(files: Files, parents: string[] = [], message = "", authored = this.commits.size) {
    const id = `c${this.commits.size}_`;
    this.commits.set(id, { files, parents, message, authored });
    return id;
  }

  /** A person's commit on a branch. */
  commitOn(ref: string, files: Files) {
    const tip = this.refs.get(ref)!;
    this.refs.set(ref, this.add({ ...this.filesOf(tip), ...files }, [tip], "By hand"));
  }

  #get(revision: string): Commit {
    return revision.endsWith("^")
      ? this.#get(this.#get(revision.slice(0, -1)).parents[0]!)
      : this.commits.get(revision)!;
  }

  /** Oldest first. */
  ancestry(...tips: string[]) {
    const found = new Set(tips);
    for (const id of found) for (const parent of this.#get(id).parents) found.add(parent);
    return [...this.commits.keys()].filter((id) => found.has(id));
  }

  /** As `git log` reads its arguments. */
  select(args: string[]) {
    const revisions = args
      .filter((arg) => !arg.startsWith("-"))
      .flatMap((arg) => arg.replace(/^(.*)\.\./, "^$1 ").split(" "));
    const tips = revisions.filter((one) => !one.startsWith("^"));
    if (args.includes("--no-walk")) return tips;
    const excluded = this.ancestry(...revisions.filter((one) => one.startsWith("^")).map((one) => one.slice(1)));
    return this.ancestry(...tips).filter((id) => !excluded.includes(id));
  }

  #merge(base: Files, ours: Files, theirs: Files) {
    const files = { ...ours };
    const conflicts: string[] = [];
    for (const { path } of this.#changes(base, theirs)) {
      if (ours[path] !== base[path] && ours[path] !== theirs[path]) conflicts.push(path);
      else if (theirs[path] === undefined) delete files[path];
      else files[path] = theirs[path];
    }
    return { tree: this.add(files), conflicts };
  }

  #changes(from: Files, to: Files) {
    const entry = (blob?: string) => (blob === undefined ? null : { mode: "100644", blob });
    const paths = Object.keys({ ...from, ...to }).filter((path) => from[path] !== to[path]);
    return paths.map((path) => ({ path, before: entry(from[path]), after: entry(to[path]) }));
  }

  repo = {
    root: "/nowhere",
    git: {
      run: async ([, ...args]: string[]) => this.select(args).join("\n"),
      fields: async ([, ...args]: string[]) =>
        this.select(args).map((id) => {
          const { authored, parents, message } = this.#get(id);
          return `${id} ${authored} ${parents.join(" ")}\n${message}`;
        }),
    },
    changes: async (from: string, to: string) => this.#changes(this.filesOf(from), this.filesOf(to)),
    paths: async (commit: string) => Object.keys(this.filesOf(commit)),
    treeOf: async (commit: string) => JSON.stringify(Object.entries(this.filesOf(commit)).sort()),
    text: async (entry) => entry?.blob ?? null,
    changedLines: async ({ before, after }) => `-${before?.blob}\n+${after?.blob}`,
    diff: async () => "",
    read: async () => "",
    subjects: async () => [],
    markedFiles: async () => [],
    resolve: async (name: string) => this.refs.get(name) ?? (this.commits.has(name) ? name : null),
    setRef: async (name: string, commit: string) => void this.refs.set(name, commit),
    branch: async (name: string) => ({ tip: this.refs.get(`refs/heads/${name}`) ?? null, checkout: null }),
    isAncestor: async (ancestor: string, commit: string) => this.ancestry(commit).includes(ancestor),
    commit: async (tree: string, parents: string | string[], message: string) =>
      this.add(this.filesOf(tree), [parents].flat(), message),
    recommit: async (tree: string, parent: string, original: string, { message = this.#get(original).message } = {}) =>
      this.add(this.filesOf(tree), [parent], message, this.#get(original).authored),
    pick: async (onto: string, commit: string) =>
      this.#merge(this.filesOf(`${commit}^`), this.filesOf(onto), this.filesOf(commit)),
    merge: async (ours: string, theirs: string) => {
      const base = this.ancestry(ours).findLast((id) => this.ancestry(theirs).includes(id));
      return this.#merge(base ? this.filesOf(base) : {}, this.filesOf(ours), this.filesOf(theirs));
    },
  };
}
