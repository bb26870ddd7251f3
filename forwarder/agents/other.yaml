# Senders that no other file recognises, read by OpenTelemetry's conventions. What is content here is content for
# every agent, and the events listed here are read this way whoever sends them.
agent: other
title: Any other sender

common:
  user: [user.email, user.account_id, enduser.id, user.id, user]
  conversation: [llm.session_id, gen_ai.conversation.id, session.id, conversation.id, conversation]
  tool: [gen_ai.tool.name, tool]
  tool_call: [gen_ai.tool.call.id, llm.row.tool_call_id]
  model: [llm.model.id, llm.model.response_model, gen_ai.request.model, gen_ai.response.model, model]
  # A cancelled call is no failure, though it may come with an error text.
  api_error:
    when:
      - {llm.error_message: {regex: '\S'}, llm.stop_reason: {not: aborted}}
      - {llm.stop_reason: error}
    is: error
  tokens: {sum: [llm.usage.input, llm.usage.output]}
  # A call that failed before its first token has no first-token time, however long it waited.
  ttft_ms:
    when:
      - {llm.malformed: {exists: false}, llm.first_token_at: {exists: true}}
      - llm.malformed: {exists: false}
        llm.error_message: {not: {regex: '\S'}}
        llm.stop_reason: {not: [error, aborted]}
    from: llm.ms.net_ttft

attributes:
  service.name: name
  service.version: name
  event.name: name
  user.email: name
  user.account_id: name
  user.id: name
  enduser.id: name
  session.id: name
  conversation.id: name
  gen_ai.conversation.id: name
  gen_ai.request.model: name
  gen_ai.response.model: name
  gen_ai.tool.name: name
  gen_ai.tool.call.id: name
  gen_ai.input.messages: content
  gen_ai.output.messages: content
  gen_ai.system_instructions: content
  gen_ai.tool.definitions: content
  gen_ai.tool.call.arguments: content
  gen_ai.tool.call.result: content
  gen_ai.prompt: content
  gen_ai.completion: content
  llm.session_id: name

events:
  llm.row:
    about: A chat row, whose text is content
    body: content
    attributes:
      llm.row.role: name
      llm.row.kind: [error_response, model_route_notice, thinking]
      llm.row.empty: boolean
      llm.row.left_out: number
      llm.row.round: number
      llm.row.tool_call_id: name
  llm.call:
    about: One model call, from an envelope in a chat row
    attributes:
      llm.v: number
      llm.call_id: name
      llm.kind: [agent, aux]
      llm.round: number
      llm.attempt: number
      llm.discarded: boolean
      llm.malformed: text
      llm.raw: content
      llm.clipped: boolean
      llm.model.provider: name
      llm.model.id: name
      llm.model.response_model: name
      llm.model.response_id: name
      llm.prompt_received_at: name
      llm.request_at: name
      llm.headers_at: name
      llm.first_token_at: name
      llm.response_end_at: name
      llm.ms.net_ttft: number
      llm.ms.thinking: number
      llm.ms.output: number
      llm.ms.total: number
      llm.since_prev_ms: number
      llm.blocks: text
      llm.usage.input: number
      llm.usage.output: number
      llm.usage.reasoning: number
      llm.usage.cache_read: number
      llm.usage.cache_write: number
      llm.usage.total: number
      llm.stop_reason: name
      llm.error_message: text
      llm.thinking_visible: boolean
      llm.tool_call_ids: name
