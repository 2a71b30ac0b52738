// What the user in story.mjs has stored, and what a later release must still find. Add to these, and change none.
export const FACTS = {
  hostConfig: '// Mine.\n{ "model": "a/b" }\n',
  goal: "the README describes add()",
  guidance: "Be strict about the café's tests.",
  reminder: "Look at the deploy.",
  person: "Zoë",
  trustedModel: "anthropic/claude-trusted",
  rule: "Never echo secrets to the terminal.",
  fix: "Keep it private.",
  lesson: "Use pnpm",
  summary: "Mended add().",
  subscriber: "5b1f0c1e-8a57-4c1d-9e57-0f6b7c2d3a41",
  relayedReply: "Ship it, s'il te plaît.",
};

/** A bot's pairings are stored under its server's address. This port lies below those that the system hands out. */
export const TELEGRAM_PORT = 18_443;
