agent: claude_code
title: Claude Code and Cowork
recognise:
  services: [claude-code, claude-code-desktop, cowork]
  scopes: com.anthropic.claude_code*
  events: claude_code.*
prefix: claude_code.

# Metrics repeat what the logs say, under the same attribute names, so what is counted names its event.
common:
  user: [user.email, enduser.id, user.account_id, user.account_uuid, user.id]
  conversation: session.id
  tool: tool_name
  tool_call: tool_use_id
  mcp_server:
    - {when: {event: claude_code.mcp_server_connection}, from: server_name}
    - {from: tool_parameters, json: mcp_server_name}
  mcp_failure:
    - {when: &failed {event: claude_code.mcp_server_connection, status: failed}, from: error_code}
    - {when: *failed, is: error}
  hook: hook_name
  # One record counts all the hooks of one occasion. The worst outcome among them stands for it.
  hook_outcome:
    - {when: {event: claude_code.hook_execution_complete, num_non_blocking_error: {gt: 0}}, is: failed}
    - {when: {event: claude_code.hook_execution_complete, num_blocking: {gt: 0}}, is: blocked}
    - {when: {event: claude_code.hook_execution_complete, num_success: {gt: 0}}, is: success}
  model: model
  # On the decision as well as on the result, since the worst commands leave no result.
  command:
    - {from: tool_parameters, json: full_command}
    - {when: &shell {tool_name: [Bash, PowerShell]}, from: tool_input, json: command}
    - {when: *shell, from: tool_parameters, json: [command, bash_command]}
  # The decision is the authority: Cowork may repeat a refusal in a tool_result.
  denied_by:
    - {when: {event: claude_code.tool_decision, decision: reject, source: {startswith: user}}, is: person}
    - {when: {event: claude_code.tool_decision, decision: reject, source: hook}, is: hook}
    - {when: {event: claude_code.tool_decision, decision: reject}, is: policy}
  guardrail: {when: {event: claude_code.api_refusal, server_fallback_hop: {not: true}}, is: model_refusal}
  bypass:
    - {when: {event: claude_code.permission_mode_changed, to_mode: bypassPermissions}, from: to_mode}
    - when:
        tool_parameters: {regex: '[{,]\s*"dangerouslyDisableSandbox"\s*:\s*"?true'}
        decision: {not: reject}
        decision_type: {not: reject}
      is: dangerouslyDisableSandbox
  # api_retries_exhausted comes beside an api_error, and is not counted again.
  api_error:
    - {when: {event: claude_code.api_error, status_code: {gt: 0}}, from: status_code}
    - {when: {event: claude_code.api_error}, is: error}
  tokens: {when: &call {event: claude_code.api_request}, sum: [input_tokens, output_tokens]}
  cost_usd: {when: *call, from: cost_usd}
  ttft_ms: {when: *call, from: ttft_ms}

attributes:
  service.name: name
  service.version: name
  event.name: name
  event.timestamp: name
  event.sequence: number
  session.id: name
  prompt.id: name
  organization.id: name
  user.email: name
  user.account_id: name
  user.account_uuid: name
  user.id: name
  # From Cowork:
  enduser.id: name
  process.owner: name
  workspace.host_paths: text

events:
  claude_code.user_prompt:
    about: A prompt
    constants: claude_code.user_prompt
    attributes:
      prompt: content
  claude_code.assistant_response:
    about: A reply
    constants: claude_code.assistant_response
    attributes:
      response: content
      model: name
  claude_code.tool_decision:
    about: A tool call was allowed or denied
    constants: claude_code.tool_decision
    attributes:
      tool_name: name
      tool_use_id: name
      tool_source: name
      tool_parameters: content
      decision: [accept, reject]
      source: [config, hook, user_permanent, user_temporary, user_abort, user_reject]
  claude_code.tool_result:
    about: A tool call ended; one that was denied has none, except from Cowork
    constants: claude_code.tool_result
    attributes:
      tool_name: name
      tool_use_id: name
      tool_parameters: content
      tool_input: content
      success: boolean
      decision_type: [accept, reject]
      error_type: name
      error: content
      duration_ms: number
      mcp_server_scope: name
  claude_code.mcp_server_connection:
    about: An MCP server connected, disconnected or could not be reached
    constants: claude_code.mcp_server_connection
    attributes:
      status: [connected, failed, disconnected]
      server_name: name
      server_scope: name
      transport_type: name
      error_code: name
      error: content
      duration_ms: number
  claude_code.hook_execution_complete:
    about: The hooks of one occasion ran, and are counted by outcome
    constants: claude_code.hook_execution_complete
    attributes:
      hook_event: name
      hook_name: name
      num_hooks: number
      num_success: number
      num_blocking: number
      num_non_blocking_error: number
      num_cancelled: number
      total_duration_ms: number
  claude_code.permission_mode_changed:
    about: The permission mode changed
    constants: claude_code.permission_mode_changed
    attributes:
      from_mode: &modes [default, plan, acceptEdits, auto, bypassPermissions]
      to_mode: *modes
      trigger: name
  claude_code.api_request:
    about: A model call succeeded
    constants: claude_code.api_request
    attributes:
      model: name
      request_id: name
      duration_ms: number
      ttft_ms: number
      cost_usd: number
      cost_usd_micros: number
      input_tokens: number
      output_tokens: number
      cache_read_tokens: number
      cache_creation_tokens: number
  claude_code.api_error:
    about: A model call failed; with no HTTP reply, the status code is absent or `undefined`
    constants: claude_code.api_error
    attributes:
      model: name
      status_code: number
      error: text
      attempt: number
  claude_code.api_retries_exhausted:
    about: A model call was given up; it also has an api_error
    constants: claude_code.api_retries_exhausted
    attributes:
      model: name
      status_code: number
      error: text
      total_attempts: number
  claude_code.api_refusal:
    about: The model refused, and another may have been tried
    constants: claude_code.api_refusal
    attributes:
      model: name
      server_fallback_hop: boolean
      category: name
  claude_code.api_request_body:
    about: The whole request of a model call
    constants: claude_code.api_request_body
    attributes:
      body: content
  claude_code.api_response_body:
    about: The whole response to a model call
    constants: claude_code.api_response_body
    attributes:
      body: content
  claude_code.auth:
    about: Someone signed in or out
    constants: claude_code.auth
    attributes:
      action: [login, logout]
      success: boolean
      error_category: name
  claude_code.plugin_installed:
    about: A plugin was installed
    constants: claude_code.plugin_installed
    attributes:
      plugin.name: name
      marketplace.is_official: boolean
