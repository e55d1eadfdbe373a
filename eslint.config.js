import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["target"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: { console: "readonly" } } },
);
