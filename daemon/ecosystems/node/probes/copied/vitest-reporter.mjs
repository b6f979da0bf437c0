// Vitest takes a reporter only as a module's path. The class comes from the preload.
export default globalThis[Symbol.for("foreman.reporter")];
