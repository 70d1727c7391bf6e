// Written by `harkback connect`, and removed by `harkback disconnect`.

import { execFile } from 'node:child_process';

// What memory has to say about an event. It never fails: without an answer there is nothing to say.
function relay(hook_event_name, event) {
  const [program, ...words] = COMMANDS.hook;
  const answered = new Promise((resolve) => {
    const input = JSON.stringify({ hook_event_name, ...event });
    const child = execFile(program, words, { timeout: 10000, windowsHide: true }, (_error, output) => resolve(output));
    child.stdin.on('error', () => {}).end(input);
  });
  return answered.then((output) => JSON.parse(output).hookSpecificOutput.additionalContext).catch(() => '');
}
