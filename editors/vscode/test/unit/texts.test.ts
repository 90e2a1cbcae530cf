import assert from "node:assert/strict";
import { test } from "node:test";
import { inert } from "../../src/notifications";
import { running, type Status } from "../../src/status";

const item = (status: Partial<Status>) =>
  running({ busy: false, verified: 0, failed: 0, unverified: 0, error: null, ...status });

test("the status passes only when every restore is verified", () => {
  assert.equal(item({ verified: 1 }).text, "$(pass) 1 of 1 restore verified");
  assert.equal(item({ verified: 1, unverified: 1 }).text, "$(question) 1 of 2 restores verified");
  assert.equal(item({ failed: 1, unverified: 2 }).text, "$(error) 0 of 3 restores verified");
  assert.equal(item({ verified: 1, busy: true }).text, "$(sync~spin) 1 of 1 restore verified");
  assert.equal(item({}).text, "$(circle-large) tflint-ckpt");
});

test("a project that could not be checked outweighs the counts", () => {
  const { text, tooltip } = item({ verified: 2, error: "unknown setting" });
  assert.deepEqual([text, tooltip], ["$(warning) tflint-ckpt: not checked", "unknown setting"]);
});

test("a name that looks like a link stays text in a notification", () => {
  const message = "cannot read [weights](command:tflint-ckpt.restart).h5";
  assert.doesNotMatch(inert(message), /\]\(/);
  assert.equal(inert(message).replaceAll("\u200b", ""), message);
});
