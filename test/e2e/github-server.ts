// As much of GitHub's API as the real `gh` needs for a pull request or an issue. It listens on a socket of the test's own.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const HOST = "forge.test";

const COMMENTS = [
  { body: "Only on Mondays.", authorAssociation: "MEMBER", isMinimized: false },
  { body: "Hidden as spam.", authorAssociation: "NONE", isMinimized: true },
];

export interface Pull {
  into: string;
  /** `owner:branch`. */
  head: string;
  base: string;
  body: string;
  draft: boolean;
}

/** `names` gives today's name for each that a repository goes by. */
export async function githubServer(
  socket: string,
  names: Record<string, string>,
  hasBranch: (owner: string, branch: string) => boolean,
  host = HOST,
) {
  const pulls: Pull[] = [];
  let uploads = 0;
  const urlOf = (pull: Pull) => `https://${host}/${pull.into}/pull/${pulls.indexOf(pull) + 1}`;

  function graphql({ query, variables }) {
    if (query.includes("createPullRequest")) {
      const { repositoryId: into, headRefName, baseRefName: base, body, draft } = variables.input;
      // A head with no owner is looked for in the base's repository.
      const head = headRefName.includes(":") ? headRefName : `${into.split("/")[0]}:${headRefName}`;
      if (!hasBranch(...(head.split(":") as [string, string])))
        return { errors: [{ message: "Head ref must be a branch" }] };
      pulls.push({ into, head, base, body, draft });
      return { data: { createPullRequest: { pullRequest: { id: "pull", url: urlOf(pulls.at(-1)!) } } } };
    }
    if (query.includes("IssueByNumber")) {
      const comments = { nodes: COMMENTS, pageInfo: { hasNextPage: false } };
      const issue = {
        __typename: "Issue",
        id: "issue",
        title: `${variables.repo} ${variables.number}`,
        body: "It's $(slow).",
        comments,
      };
      if (variables.number === 7) return { data: { repository: { hasIssuesEnabled: true, issue } } };
      return { errors: [{ type: "NOT_FOUND", message: "Could not resolve to an issue" }] };
    }
    if (query.includes("PullRequestByNumber")) {
      const pull = pulls[variables.pr_number - 1]!;
      const pullRequest = {
        id: `${variables.pr_number}`,
        number: variables.pr_number,
        url: urlOf(pull),
        body: pull.body,
      };
      const repository = { databaseId: 1, viewerPermission: "WRITE" };
      return { data: { repository: { pullRequest: { ...pullRequest, repository } } } };
    }
    if (query.includes("updatePullRequest")) {
      pulls[Number(variables.input.pullRequestId) - 1]!.body = variables.input.body;
      return { data: {} };
    }
    if (query.includes("pullRequests(")) return { data: { repository: { pullRequests: { nodes: [] } } } };
    if (!query.includes("RepositoryInfo")) return { data: {} };
    const id = names[`${variables.owner}/${variables.name}`.toLowerCase()];
    if (!id) return { errors: [{ type: "NOT_FOUND", message: "Could not resolve to a Repository" }] };
    const [login, name] = id.split("/");
    const repository = { id, name, owner: { login }, url: `https://${host}/${id}`, defaultBranchRef: { name: "main" } };
    return { data: { repository } };
  }

  function answer(method: string, { pathname, searchParams }: URL, body) {
    if (pathname.endsWith("/graphql")) return graphql(body);
    if (pathname === "/user-attachments/assets") return { url: `https://${host}${pathname}/picture-${++uploads}` };
    const [, into, number] = /\/repos\/(.+)\/pulls(?:\/(\d+))?$/.exec(pathname) ?? [];
    const pull = pulls[Number(number) - 1];
    if (method === "PATCH") return pull && pull.into === into ? Object.assign(pull, body) : null;
    const fits = (one: Pull) =>
      (["head", "base"] as const).every((key) => (searchParams.get(key) ?? one[key]) === one[key]);
    return into ? pulls.filter((one) => one.into === into && fits(one)).map((one) => ({ html_url: urlOf(one) })) : null;
  }

  const server = createServer(async (request, response) => {
    const sent = await text(request);
    const body = sent.startsWith("{") ? JSON.parse(sent) : null;
    const reply = answer(request.method!, new URL(request.url!, `https://${HOST}`), body);
    response.writeHead(reply ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(reply ?? {}));
  });
  await once(server.listen(socket), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return pulls;
}
