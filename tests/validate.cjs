// For each path on standard input, prints one line: the validator's errors, as JSON.
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { validateBytes } = require("gltf-validator");

createInterface({ input: process.stdin }).on("line", async (path) => {
  const report = await validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0 });
  console.log(JSON.stringify(report.issues.messages.filter((message) => message.severity === 0)));
});
