// Runs an installed plugin without its host, for `harkback doctor` and the benchmark.
// Reads {plugin, config, steps: [{header, prompt}]} and prints each step's injected text and milliseconds.

import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

const { plugin, config, steps } = await json(process.stdin);
const listeners = {};
const nothing = () => {};
const on = (event, listener) => (listeners[event] = listener);
const host = { on, effect: nothing, inject: nothing, tools: { register: nothing }, logger: console };
await (await import(pathToFileURL(plugin))).apply(host, config);

const results = [];
for (const { header, prompt } of steps) {
  const messages = [{ role: 'user', content: [{ type: 'text', text: prompt }], source: { kind: 'user' } }];
  const began = performance.now();
  const step = { agent: { session: { header } }, messages };
  const decision = await listeners['agent/pre-step'](step, async () => ({ kind: 'enter', messages }));
  results.push({ ms: performance.now() - began, text: decision.messages[1]?.content[0].text ?? '' });
}
console.log(JSON.stringify(results));
