import { homedir } from 'node:os';
import { resolve } from 'node:path';

export async function Harkback({ directory }) {
  const data = resolve(process.env.XDG_DATA_HOME || resolve(homedir(), '.local', 'share'), 'opencode');
  const log = resolve(data, process.env.OPENCODE_DB || 'opencode.db');
  const parents = new Map();
  const prompted = new Set();
  const send = (name, id, event) => {
    const parent = parents.get(id);
    const session = parent ? { session_id: parent, agent_id: id, agent_transcript_path: log } : { session_id: id };
    return relay(name, { ...session, transcript_path: log, cwd: directory, ...event });
  };
  return {
    async config(config) {
      const { command, args } = COMMANDS.server;
      config.mcp = { ...config.mcp, harkback: { type: 'local', command: [command, ...args], ...config.mcp?.harkback } };
    },
    async 'chat.message'({ sessionID }, { message, parts }) {
      prompted.add(sessionID);
      const typed = parts.filter(({ type, synthetic }) => type === 'text' && !synthetic);
      const text = await send('prompt', sessionID, { prompt: typed.map((part) => part.text).join('\n') });
      // Parts are ordered by their ids, and a synthetic one is not shown as the user's.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}h`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true });
    },
    async 'tool.execute.after'({ tool, sessionID, callID, args }, result) {
      // An MCP tool's result is still a list of blocks here.
      const blocks = Array.isArray(result?.content) && result.content;
      const output = blocks ? blocks.flatMap(({ text }) => text ?? []).join('\n') : result?.output;
      if (typeof output !== 'string') return;
      const tool_response = { output, metadata: result.metadata };
      const text = await send('tool', sessionID, { tool_name: tool, tool_use_id: callID, tool_input: args, tool_response });
      if (text && blocks) blocks.push({ type: 'text', text });
      else if (text) result.output += `\n\n${text}`;
    },
    async event({ event: { type, properties } }) {
      if (type === 'session.created' || type === 'session.updated') parents.set(properties.info.id, properties.info.parentID);
      if (type === 'session.idle' || type === 'session.compacted') await send('stop', properties.sessionID);
    },
    async dispose() {
      await Promise.all([...prompted].map((id) => send('end', id)));
    },
  };
}
