import js from "@eslint/js";
import globals from "globals";

const named = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));
// What explorers/base.js defines for the figures, whose scripts are joined to it.
const base = "sum mean dot clamp range each shown readout oneOf button choice slider Plot label defineFigure";

export default [
  { ignores: [".venv", "_build", "build", "my-notebooks"] },
  js.configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, MathJax: "readonly" } },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["lecturepkg/plots/explorers/*.js"],
    ignores: ["**/base.js"],
    languageOptions: { globals: named(base) },
  },
  {
    files: ["**/explorers/base.js"],
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${base.replaceAll(" ", "|")})$` }] },
  },
];
