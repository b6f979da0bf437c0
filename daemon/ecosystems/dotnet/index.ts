// .NET. Its set-up and its sweep are not found, and its runners give results per test only through JUnit XML.

import type { Ecosystem } from "../ecosystem.ts";

export const DOTNET: Ecosystem = {
  home: {
    caches: [{ path: ".nuget/packages", variable: "NUGET_PACKAGES" }],
    settings: [{ path: ".nuget/NuGet/NuGet.Config", isLogin: true }],
    packageVariables: /^NUGET_/i,
    isPackageManager: ({ name, args, script }) =>
      name === "dotnet" && /^(restore|build|test|exec)$|MSBuild\.dll$/.test(script) && !/testhost/.test(args.join()),
  },
  commands: {
    kinds: [
      ["install", /^dotnet (restore|tool|workload)\b/],
      ["tests", /^dotnet test\b/],
      // Each restores for itself, as no set-up has.
      ["build", /^dotnet build\b(?!.*--no-restore)/],
      ["lint", /^dotnet format\b/],
    ],
    publishing: ["nuget push", "dotnet nuget push"],
    programs: ["dotnet"],
  },
};
