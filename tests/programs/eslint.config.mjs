import js from "@eslint/js";
import globals from "globals";

const NO_MARKUP = "An entry's text must never become markup.";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-syntax": [
        "error",
        { selector: "Identifier[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]", message: NO_MARKUP },
      ],
    },
  },
];
