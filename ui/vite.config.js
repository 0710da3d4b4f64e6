import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy allows no font from a `data:` URL.
    assetsInlineLimit: 0,
    // One script, read from this machine. The benchmark holds it to its budget.
    chunkSizeWarningLimit: 900,
  },
});
