// Harkback for DeepSeek Harness. It only carries events to the service and answers back.
// It imports nothing, so that it loads from any folder and in every version of the host.

const [children, crypto, fs, http, os, path] = ['child_process', 'crypto', 'fs', 'http', 'os', 'path'].map((module) =>
  process.getBuiltinModule(module),
);

export const name = 'harkback';
export const inject = ['tools'];

const WARM_MS = 2000, COLD_MS = 2900, TOOL_MS = 55000, COMMAND_MS = 600000, START_MS = 10000, RETRY_MS = 30000;
const LEND_MS = 600000, POLL_MS = 1000, MODEL_MS = 120000;
const WANTED = /^(user\/message|assistant\/message|tool\/(call|result|(ptc|code)-dispatch)|turn\/end|compaction\/(start|end))$/;
const MOUNTED = Symbol.for('harkback.mounted');

class Service {
  constructor({ home, command }) {
    Object.assign(this, { home, command });
  }

  file(file) {
    return path.join(this.home, file);
  }

  read(file) {
    return fs.readFileSync(this.file(file), 'latin1').trim();
  }

  sinceStart() {
    const stat = fs.statSync(this.file('service.starting'), { throwIfNoEntry: false });
    return stat ? Math.abs(Date.now() - stat.mtimeMs) : Infinity;
  }

  start() {
    if (this.sinceStart() < RETRY_MS) return;
    fs.mkdirSync(this.home, { recursive: true, mode: 0o700 });
    fs.writeFileSync(this.file('service.starting'), '', { mode: 0o600 });
    const log = fs.openSync(this.file('service.log'), 'a', 0o600);
    const options = { detached: true, windowsHide: true, cwd: path.parse(this.home).root, stdio: ['ignore', log, log] };
    const child = children.spawn(this.command[0], [...this.command.slice(1), 'serve'], options);
    const failed = () => fs.utimes(this.file('service.starting'), ...Array(2).fill(new Date(Date.now() - START_MS)), () => {});
    child.on('error', failed).on('exit', (status) => status && failed()).unref();
    fs.closeSync(log);
  }

  // A connection on which the listener has shown that it can read this store's files, or nothing.
  async find(deadline) {
    const link = { agent: new http.Agent({ keepAlive: true, maxSockets: 1 }) };
    try {
      link.port = parseInt(this.read('service.address'));
      const nonce = crypto.randomUUID();
      const [shown, , pid] = (await exchange(link, { path: `/hello?${nonce}` }, '', deadline)).split(' ');
      const proof = crypto.createHmac('sha256', this.read('adapter.token')).update(`${link.port} ${nonce}`).digest('hex');
      if (shown === proof) return { ...link, pid };
    } catch {}
    link.agent.destroy();
  }

  // The service is started if need be, and waited for during `patience`.
  async post(route, values, { patience, token = 'adapter.token' }) {
    const began = Date.now();
    let deadline = began + (patience > COLD_MS || this.sinceStart() < START_MS ? Math.max(patience, WARM_MS) : WARM_MS);
    let link = await this.find(deadline);
    if (!link) {
      this.start();
      deadline = began + patience;
    }
    for (let hopeful = true; !link && hopeful && Date.now() < deadline; link = await this.find(deadline)) {
      await new Promise((resume) => setTimeout(resume, 20));
      hopeful = this.sinceStart() < START_MS;
    }
    if (!link) throw new Error("Harkback's service is not answering. `harkback doctor` says why.");
    try {
      const headers = { authorization: `Bearer ${this.read(token)}`, 'x-deadline': deadline / 1000 };
      const answer = await exchange(link, { path: route, method: 'POST', headers }, JSON.stringify(values), deadline);
      return { answer: JSON.parse(answer), pid: link.pid };
    } finally {
      link.agent.destroy();
    }
  }

  leaveNote(note) {
    const content = JSON.stringify(note);
    fs.mkdirSync(this.file('unread'), { recursive: true, mode: 0o700 });
    const file = `${crypto.createHash('sha256').update(content).digest('hex').slice(0, 24)}.json`;
    fs.writeFileSync(this.file(path.join('unread', file)), content, { mode: 0o600 });
  }
}

function exchange(link, options, body, deadline) {
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(Math.max(Math.ceil(deadline - Date.now()), 1));
    const request = http.request({ host: '127.0.0.1', port: link.port, agent: link.agent, signal, ...options });
    request.on('error', reject).on('socket', (socket) => {
      // Only the connection that gave the proof may be told anything.
      if ((link.socket ??= socket) === socket) request.end(body);
      else request.destroy(new Error('The service closed the connection.'));
    });
    request.on('response', async (response) => {
      try {
        const text = Buffer.concat(await response.toArray()).toString();
        response.statusCode === 200 ? resolve(text) : reject(new Error(JSON.parse(text).message));
      } catch (error) {
        reject(error);
      }
    });
  });
}

// One session's events, sent in order. What cannot be sent is read from the host's log later.
class Outbox {
  constructor(service, header) {
    Object.assign(this, { service, header, events: [], sending: Promise.resolve() });
  }

  send(more = {}, patience = 0) {
    return (this.sending = this.sending.then(async () => {
      const { header, service } = this;
      const events = this.events.splice(0);
      const logs = path.resolve(process.env.DSH_HOME || path.join(os.homedir(), '.dsh'), 'sessions');
      const sent = await service.post('/adapter/dsh', { header, events, logs, ...more }, { patience }).catch(() => {});
      try {
        if (!sent || (this.pid ?? sent.pid) !== sent.pid) {
          const compacted = !sent && events.some((event) => event.type === 'compaction/end');
          service.leaveNote({ host: 'dsh', session: header.id, cwd: header.cwd, log: logs, compacted });
        }
      } catch {}
      this.pid = sent?.pid;
      this.lendUntil = sent?.answer.lend ? Date.now() + LEND_MS : 0;
      return sent?.answer.text;
    }));
  }
}

function run(command, words, options, input = '') {
  return new Promise((resolve) => {
    const settings = { timeout: COMMAND_MS, maxBuffer: 1 << 24, windowsHide: true, ...options };
    const child = children.execFile(command[0], [...command.slice(1), ...words], settings, (error, output, complaint) =>
      resolve({ ok: !error, text: output.trim() || complaint.trim() || error?.message || 'Done.' }),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}

// `harkback connect dsh` writes a manifest. A bundle asks the command for one.
async function manifestOf(config) {
  if (config?.manifest) return JSON.parse(fs.readFileSync(config.manifest, 'utf8'));
  const { ok, text } = await run(config?.command ?? ['harkback'], ['dsh-manifest'], { timeout: START_MS });
  if (!ok) throw new Error(text);
  return JSON.parse(text);
}

async function ask(ctx, service, { question, text }, { agent, signal }) {
  try {
    const options = [{ label: question.approve }, { label: question.reject }];
    const questions = [{ id: 'harkback', header: 'Harkback', question: question.text, options }];
    const [choice] = (await ctx.get('userQuestions').ask({ questions, agent, signal })).answers[0].selected;
    if (!options.some(({ label }) => label === choice)) return text;
    const values = { id: question.id, approved: choice === question.approve, source: 'dsh' };
    return (await service.post('/v1/answer', values, { patience: TOOL_MS, token: 'owner.token' })).answer;
  } catch {
    return text; // Nobody answered, so the write goes on waiting.
  }
}

function toolOf(ctx, service, outboxOf, { name, description, parameters }) {
  const output = { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] };
  const execute = async (args, execution) => {
    const session = execution?.agent?.session;
    // A write is judged by what the user has said, so that goes first.
    if (session) await outboxOf(session).send({}, COLD_MS);
    const place = { session: session?.header.id, cwd: session?.header.cwd };
    const can_ask = Boolean(ctx.get('userQuestions')) && session?.header.origin !== 'subagent';
    const call = { name, arguments: args, source: 'dsh', ...place, can_ask };
    const { answer } = await service.post('/adapter/tool', call, { patience: TOOL_MS });
    if (answer.failed) throw new Error(answer.text);
    return answer.question ? ask(ctx, service, answer, execution) : answer.text;
  };
  return { name, description, parameters, output, execute };
}

async function complete(ctx, { provider, model }, { instructions, material }) {
  const content = [{ type: 'text', text: `${instructions}\n\n${material}` }];
  const messages = [{ id: crypto.randomUUID(), role: 'user', content, source: { kind: name } }];
  let reply = '';
  for await (const chunk of ctx.get('llm').stream({ provider, model, messages, signal: AbortSignal.timeout(MODEL_MS) })) {
    if (chunk.type === 'text-delta') reply += chunk.text;
  }
  return reply;
}

// If the user has chosen so, the agent's model answers learning's questions for a while after the session was active.
async function lend(ctx, outbox, agent) {
  if (outbox.lending) return;
  outbox.lending = true;
  const place = { session: outbox.header.id, cwd: outbox.header.cwd };
  try {
    for (let done = {}; done.answered || Date.now() < outbox.lendUntil; ) {
      const { answer: question } = await outbox.service.post('/adapter/llm', { ...place, ...done }, { patience: 0 });
      if (question) {
        done = { answered: question.id, reply: (await complete(ctx, agent.options, question).catch(() => {})) || null };
      } else {
        done = {};
        await new Promise((resume) => setTimeout(resume, POLL_MS).unref());
      }
    }
  } catch {}
  outbox.lending = false;
}

function listen(ctx, outboxOf) {
  ctx.on('session/event', (session, event) => {
    if (WANTED.test(event.type)) outboxOf(session).events.push(event);
  });
  // Within a turn, events travel with the next step.
  ctx.on('session/flush', async (session) => {
    const outbox = outboxOf(session);
    if (outbox.events.some(({ type }) => /^(turn|compaction)\//.test(type))) await outbox.send();
  });
  ctx.on('session/disposed', (session) => void outboxOf(session).send({ ended: true }));
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next();
    try {
      if (decision.kind !== 'enter') return decision;
      const step = messages.filter((message) => message.source?.kind === 'user');
      const text = await outboxOf(agent.session).send({ step }, step.length ? COLD_MS : 0);
      void lend(ctx, outboxOf(agent.session), agent);
      if (!text) return decision;
      const source = { kind: name, form: 'recall' };
      const message = { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source };
      return { ...decision, messages: [...decision.messages, message] };
    } catch {
      return decision;
    }
  });
}

export async function apply(ctx, config) {
  const attempt = async (work) => {
    try {
      return await work();
    } catch (error) {
      ctx.logger.warn(`harkback: ${error.message}`);
    }
  };
  const manifest = await attempt(() => manifestOf(config));
  if (!manifest || globalThis[MOUNTED]) return;
  globalThis[MOUNTED] = true;
  ctx.effect(() => () => delete globalThis[MOUNTED]);

  const service = new Service(manifest);
  const outboxes = new WeakMap();
  const outboxOf = (session) => {
    if (!outboxes.has(session)) outboxes.set(session, new Outbox(service, session.header));
    return outboxes.get(session);
  };
  listen(ctx, outboxOf);
  for (const tool of manifest.tools) attempt(() => ctx.tools.register(toolOf(ctx, service, outboxOf, tool)));
  ctx.inject(['commands'], ({ commands }) =>
    attempt(() =>
      commands.register({
        name: 'memory',
        description: 'Search and manage long-term memory',
        input: { hint: 'search WORDS | list | status | forget ID | correct ID TEXT | help' },
        recordInput: false,
        handler: async ({ agent, rawInput, signal }) => {
          const { ok, text } = await run(manifest.command, ['slash'], { cwd: agent.session.header.cwd, signal }, rawInput);
          return { kind: ok ? 'success' : 'error', text };
        },
      }),
    ),
  );
  attempt(async () => {
    const link = await service.find(Date.now() + WARM_MS);
    link ? link.agent.destroy() : service.start();
  });
}
