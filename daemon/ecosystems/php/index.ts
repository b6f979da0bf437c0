// PHP. Its set-up and its sweep are not found, and its runners give results per test only through JUnit XML.

import { anywhere } from "../common/patterns.ts";
import { dependenciesInTable } from "../common/tables.ts";
import type { Ecosystem } from "../ecosystem.ts";

export const PHP: Ecosystem = {
  installs: {
    manifests: ["composer.json", "composer.lock"],
    locks: { isLock: anywhere("composer.lock"), manifests: ["composer.json"] },
    dependenciesIn: (name, text) => (name === "composer.json" ? dependenciesInTable(JSON.parse(text)) : null),
    commands: [/^composer install( |$)/],
  },
  home: {
    packageVariables: /^COMPOSER_/i,
    isPackageManager: ({ name, script }) =>
      name === "composer" || (/^php[\d.]*$/i.test(name) && /(^|\/)composer(\.phar)?$/.test(script)),
  },
  commands: {
    interpreters: /^php$/,
    kinds: [
      ["install", /^composer (install|update|require)\b/],
      ["tests", /^(phpunit|pest)\b/],
      ["lint", /^(phpstan|psalm|phpcs|php-cs-fixer|pint|composer validate)\b/],
    ],
    programs: ["composer", "php", "phpunit"],
  },
  tests: { files: [], runnerFiles: ["phpunit.xml*"], programs: ["phpunit"] },
  source: {
    files: /\.php$/,
    silencers: {
      wholeFile: /^\s*(\/\/|\/?\*+)\s*phpcs:ignoreFile/,
      oneLine: /@phpstan-ignore|@psalm-suppress|phpcs:(ignore|disable)/,
    },
    parseCommand: "php -l",
  },
  checks: { linters: ["phpstan"] },
};
