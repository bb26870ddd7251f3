# The logs of the local agent in VS Code. The rest of what Copilot reports is in traces, which Forwarder does not take.
agent: copilot
title: GitHub Copilot
recognise:
  services: [copilot-chat, github-copilot]
  events: [copilot_chat.*, github.copilot.*]

common:
  user: [user.name, process.user.name, enduser.pseudo.id]
  conversation: [gen_ai.conversation.id, session.id]
  tool: gen_ai.tool.name
  model: [gen_ai.request.model, gen_ai.response.model]
  api_error: {when: &call {event: gen_ai.client.inference.operation.details}, from: error.type}
  tokens: {when: *call, sum: [gen_ai.usage.input_tokens, gen_ai.usage.output_tokens]}

attributes:
  service.name: name
  service.version: name
  host.name: name
  event.name: name
  session.id: name
  gen_ai.conversation.id: name
  user.name: name
  process.user.name: name
  enduser.pseudo.id: name

events:
  copilot_chat.tool.call:
    about: A tool call ended
    attributes:
      gen_ai.tool.name: name
      success: boolean
      error.type: name
      duration_ms: number
  copilot_chat.edit.feedback:
    about: A person kept or undid an edit, which is no decision on a permission
    attributes:
      outcome: name
  gen_ai.client.inference.operation.details:
    about: A model call ended
    attributes:
      gen_ai.request.model: name
      gen_ai.response.model: name
      gen_ai.usage.input_tokens: number
      gen_ai.usage.output_tokens: number
      error.type: name
