// Ruby. Its set-up and its sweep are not found, and its runners give results per test only through JUnit XML.

import { under } from "../common/commands.ts";
import { resolvedIn } from "../common/folders.ts";
import { migrationFolders, usesPostgres } from "../common/migrations.ts";
import { anywhere, captures } from "../common/patterns.ts";
import { firstVersionIn } from "../common/runtime.ts";
import type { Ecosystem } from "../ecosystem.ts";

export const RUBY: Ecosystem = {
  installs: {
    manifests: ["Gemfile", "Gemfile.lock", "*.gemspec"],
    locks: { isLock: anywhere("Gemfile.lock"), manifests: ["Gemfile"], relock: { "Gemfile.lock": "bundle lock" } },
    dependencyLine: /^\s*(?:gem|\w+\.add_\w*dependency)[ (]["']([^"']+)/,
    dependenciesIn: (name, text) => (name === "Gemfile" ? captures(text, /^\s*gem ['"]([^'"]+)/gm) : null),
    commands: [/^bundle install( |$)/],
    folders: ["**/vendor/bundle/"],
  },
  runtime: {
    name: "Ruby",
    programs: ["ruby"],
    versionArguments: ["-v"],
    managerNames: ["ruby"],
    wishes: [[".ruby-version", firstVersionIn]],
    homes: () => [[".rbenv/versions", "bin"]],
    lineLength: 2,
  },
  home: {
    toolchains: [".gem", ".rbenv"],
    settings: [{ path: ".bundle/config" }, { path: ".gemrc" }],
    packageVariables: /^BUNDLE_/i,
    isPackageManager: ({ name, script }) =>
      /^(bundle|gem)$/.test(name) || (/^ruby[\d.]*$/i.test(name) && /(^|\/)(bundle|gem)$/.test(script)),
  },
  commands: {
    launchers: ["bundle exec"],
    interpreters: /^ruby$/,
    kinds: [
      ["install", /^(bundle( install|$)|gem install)/],
      ["database", /^(rails|rake) .*\bdb:/],
      ["audit", /^(bundler?-audit|bundle audit|importmap audit)/],
      ["tests", /^(rspec|rails test)\b/],
      ["lint", /^(rubocop|standardrb|brakeman)\b/],
    ],
    publishing: under("gem", "push yank"),
    programs: ["bundle", "rake", "rspec", "ruby"],
  },
  tests: {
    files: ["{*_spec,*_test,test_*}.rb", "spec/**/*.{rb,yml,json}"],
    runnerFiles: ["{.rspec,spec_helper.rb,rails_helper.rb,test_helper.rb}"],
  },
  migrations: [
    {
      foldersIn: (files) => migrationFolders(files, /^((?:.*\/)?db\/migrate)\/\d+_\w+\.rb$/),
      // Their numbers are checked like any others.
      faultsIn: () => [],
      async applier(files, migrations) {
        const folder = resolvedIn(migrations, "../..");
        if (!files.paths.includes(resolvedIn(folder, "bin/rails"))) return null;
        const needsPostgres = await usesPostgres(files, folder, /Gemfile$/, /^\s*gem ["']pg["']/m);
        return { folder, command: "RAILS_ENV=test bin/rails db:migrate", needsPostgres };
      },
    },
  ],
  source: {
    files: /\.rb$/,
    silencers: {
      wholeFile: /^#\s*(rubocop:(disable|todo)|typed:\s*ignore)/,
      resumes: /#\s*rubocop:enable/,
      oneLine: /#\s*rubocop:(disable|todo)/,
    },
    parseCommand: "ruby -c",
  },
  checks: { linters: ["rubocop"], settings: [".rubocop_todo.yml"] },
};
