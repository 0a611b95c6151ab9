// A worker that tests names against the filter's regular expression. The page terminates it on timeout.

onmessage = ({ data: { pattern, names } }: MessageEvent<{ pattern: string; names: string[] }>) => {
  // A negation would match a part of almost every name, so it applies to the whole name only.
  const hasNegation = /\(\?<?!|\[\^/.test(pattern);
  const regex = new RegExp(hasNegation ? `^(?:${pattern})$` : `(?:^|\\.)(?:${pattern})(?:$|\\.)`, "s");
  postMessage(names.map((name) => regex.test(name)));
};
postMessage("started");
