agent: codex
title: OpenAI Codex
recognise:
  services: codex*
  scopes: codex_otel*
  events: codex.*
# The record's own name field holds a source file and line.
name_from: [attribute]

common:
  user: [user.email, user.account_id]
  conversation: conversation.id
  tool: tool_name
  tool_call: call_id
  mcp_server: mcp_server
  model: model
  command:
    when: {tool_name: [shell, shell_command, exec_command, local_shell, container.exec]}
    from: arguments
    json: [command, cmd]
    pattern: '(?s)^(?:\S*sh -l?c )?(.+)' # Without the shell that wraps it, as other agents report it.
  # A question that timed out was refused by nobody.
  denied_by:
    - when:
        - {event: codex.tool_decision, decision: abort, source: {exists: false}}
        - event: codex.tool_decision
          decision: &refused {startswith: [denied, abort]}
          source: {in: [user], ignore_case: true}
      is: person
    - {when: {event: codex.tool_decision, decision: *refused}, is: policy}
  # The sandbox's own denials are left out: they are how Codex learns that it has to ask.
  guardrail:
    - {when: {event: codex.guardian_assessment, status: denied}, is: automatic_review}
    - {when: {event: codex.network_proxy.policy_decision, network.policy.decision: deny}, is: network_policy}
  # The approval policy `never` alone bypasses nothing: what the sandbox refuses then simply fails.
  bypass: {when: {event: codex.conversation_starts, sandbox_policy: danger-full-access}, from: sandbox_policy}
  api_error:
    - {when: {event: codex.api_request, http.response.status_code: {gte: 300}}, from: http.response.status_code}
    - when:
        event: [codex.api_request, codex.websocket_connect, codex.websocket_request, codex.sse_event]
        error.message: {regex: '\S'}
      is: error
  tokens: {when: {event: codex.sse_event, event.kind: response.completed}, sum: [input_token_count, output_token_count]}
  # Some builds repeat it on the sse_event that completes a response.
  ttft_ms: {when: {event: codex.turn_ttft}, from: duration_ms}

attributes:
  service.name: name
  service.version: name
  host.name: name
  event.name: name
  event.timestamp: name
  conversation.id: name
  user.email: name
  user.account_id: name
  model: name

events:
  codex.conversation_starts:
    about: A session began, with these policies
    attributes:
      sandbox_policy: name
      approval_policy: name
      mcp_servers: text
  codex.user_prompt:
    about: A prompt, which reads `[REDACTED]` unless prompts are logged
    attributes:
      prompt: content
  codex.tool_decision:
    about: A tool call was allowed or denied, or nobody answered
    attributes:
      tool_name: name
      call_id: name
      decision:
        [approved, approved_for_session, approved_with_amendment, approved_mcp_policy_amendment,
         approved_with_network_policy_allow, denied, denied_with_network_policy_deny, timed_out, abort]
      source: [Config, User, AutomatedReviewer]
  codex.tool_result:
    about: A tool call ended; its arguments and output are always sent
    attributes:
      tool_name: name
      call_id: name
      arguments: content
      output: content
      success: boolean
      duration_ms: number
      mcp_server: name
      mcp_server_origin: text
  codex.sandbox_outcome:
    about: The sandbox stopped a command, or a retry outside it succeeded
    attributes:
      tool_name: name
      call_id: name
      outcome: [denied, timed_out, signal, escalated]
  codex.guardian_assessment:
    about: The automatic reviewer judged an action
    attributes:
      review.id: name
      status: [approved, denied, timed_out, aborted]
      outcome: [allow, deny]
      risk_level: [low, medium, high, critical]
      rationale: content
  codex.network_proxy.policy_decision:
    about: The network policy judged a connection
    attributes:
      network.policy.decision: [allow, deny, ask]
      network.policy.reason: text
      network.policy.override: boolean
      server.address: name
      server.port: number
  codex.api_request:
    about: An HTTP request to the model ended, well or badly
    attributes:
      http.response.status_code: number
      error.message: text
      attempt: number
      duration_ms: number
  codex.websocket_connect:
    about: A WebSocket to the model was opened, or could not be
    attributes:
      error.message: text
  codex.websocket_request:
    about: A request went to the model over a WebSocket
    attributes:
      error.message: text
  codex.sse_event:
    about: One chunk of a streamed response; the last has the token counts
    attributes:
      event.kind: name
      error.message: text
      duration_ms: number
      input_token_count: number
      output_token_count: number
      cached_token_count: number
      reasoning_token_count: number
      ttft_ms: number
  codex.turn_ttft:
    about: A turn's first token came
    attributes:
      duration_ms: number
  codex.auth_recovery:
    about: Codex tried to renew its sign-in to the model's API
    attributes:
      auth.outcome: name
      auth.step: name
      auth.error_code: name
