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
  commands: { programs: ["composer", "php", "phpunit"] },
  tests: { files: [], runnerFiles: ["phpunit.xml*"], programs: ["phpunit"] },
  checks: { linters: ["phpstan"] },
};
