export default function harkback(pi) {
  const send = (name, { cwd, sessionManager }, event) =>
    relay(name, { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile(), cwd, ...event });

  // Unless they are `direct`, only scripts can call a server's tools.
  pi.registerMcpServer?.('harkback', { ...COMMANDS.server, exposure: 'direct' });

  pi.on('before_agent_start', async ({ prompt }, context) => {
    const content = await send('prompt', context, { prompt });
    if (content) return { message: { customType: 'harkback', content, display: false } };
  });
  pi.on('tool_result', async ({ toolName, toolCallId, parentToolCallId, input, content, isError, structuredContent }, context) => {
    // The result of a script's call goes to the script, which the model may never see.
    if (parentToolCallId) return;
    const tool_response = { content: content.filter(({ type }) => type === 'text'), isError };
    const text = await send('tool', context, { tool_name: toolName, tool_use_id: toolCallId, tool_input: input, tool_response });
    if (text) return { content: [...content, { type: 'text', text }], structuredContent };
  });
  pi.on('agent_end', async ({ messages }, context) => {
    const blocks = messages.findLast(({ role }) => role === 'assistant')?.content ?? [];
    await send('stop', context, { last_assistant_message: blocks.flatMap(({ text }) => text ?? []).join('\n') });
  });
  pi.on('session_compact', async (_event, context) => void (await send('stop', context)));
  pi.on('session_shutdown', async ({ reason }, context) => {
    if (reason !== 'reload') await send('end', context);
  });
}
