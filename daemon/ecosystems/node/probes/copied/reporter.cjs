// Jest and Playwright take a reporter only as a module's path. The class comes from the preload.
module.exports = globalThis[Symbol.for("foreman.reporter")];
