// Ruby. Its set-up and its sweep are not found, and its runners give results per test only through JUnit XML.

import { under } from "../common/commands.ts";
import { anywhere, captures } from "../common/patterns.ts";
import type { Ecosystem } from "../ecosystem.ts";

export const RUBY: Ecosystem = {
  installs: {
    manifests: ["Gemfile", "Gemfile.lock", "*.gemspec"],
    locks: { isLock: anywhere("Gemfile.lock"), manifests: ["Gemfile"] },
    dependenciesIn: (name, text) => (name === "Gemfile" ? captures(text, /^\s*gem ['"]([^'"]+)/gm) : null),
    commands: [/^bundle install( |$)/],
    folders: ["**/vendor/bundle/"],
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
    publishing: under("gem", "push yank"),
    programs: ["bundle", "rake", "rspec", "ruby"],
  },
  tests: {
    files: ["{*_spec,*_test,test_*}.rb", "spec/**/*.{rb,yml,json}"],
    runnerFiles: ["{.rspec,spec_helper.rb,rails_helper.rb,test_helper.rb}"],
  },
  checks: { linters: ["rubocop"], settings: [".rubocop_todo.yml"] },
};
