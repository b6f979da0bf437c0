import tailwind from "@tailwindcss/vite";
import { defineConfig } from "vite";

export default defineConfig({
  root: import.meta.dirname,
  plugins: [tailwind()],
  logLevel: "warn",
  build: {
    outDir: "../../dist/web",
    emptyOutDir: true,
    modulePreload: false,
    reportCompressedSize: false,
    // It is served from this machine, as one script.
    chunkSizeWarningLimit: 1000,
    // The daemon serves exactly these two, and adds the token to their links.
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "console[extname]" } },
  },
});
