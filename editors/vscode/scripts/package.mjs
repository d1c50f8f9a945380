// Builds the .vsix: the extension as one file, and the server with its dependencies beside it.
// Usage: node scripts/package.mjs [OUT.vsix]. $PYTHON names the Python whose pip is used.

import { execFileSync } from "node:child_process";
import { copyFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = fileURLToPath(new URL("..", import.meta.url));
const repository = resolve(extension, "../..");
const dist = join(extension, "dist");
const python = process.env.PYTHON ?? (process.platform === "win32" ? "py" : "python3");

rmSync(dist, { recursive: true, force: true });

await build({
  entryPoints: [join(extension, "src/extension.ts")],
  outfile: join(dist, "extension.js"),
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

// Pure-Python wheels only, so that one .vsix serves every system and every newer Python.
const portable = "--only-binary=:all: --implementation py --abi none --platform any --python-version 3.11";
const quiet = "--quiet --no-compile --disable-pip-version-check --no-warn-conflicts";
const options = `${portable} ${quiet}`.split(" ");
execFileSync(python, ["-m", "pip", "install", ...options, "--target", join(dist, "python"), repository], {
  env: { ...process.env, HLO_LSP_PURE: "1" },
  stdio: "inherit",
});
execFileSync(python, [join(extension, "scripts/slim.py"), join(dist, "python")], { stdio: "inherit" });
copyFileSync(join(repository, "LICENSE"), join(dist, "LICENSE"));

await createVSIX({
  cwd: extension,
  packagePath: resolve(process.argv[2] ?? join(extension, "hlo-lsp.vsix")),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
