agent: gemini_cli
title: Gemini CLI
recognise:
  services: gemini-cli
  events: gemini_cli.*
prefix: gemini_cli.

# Metrics repeat what the logs say, under the same attribute names, so what is counted names its event.
common:
  user: [user.email, installation.id]
  conversation: session.id
  tool: function_name
  mcp_server: mcp_server_name
  # `hook_name` can be a whole command line, which is content. Only the program's name is taken from it.
  hook:
    - {from: hook_name, pattern: '^(?:[^\s=]*[/\\])?([\w.-]+)(?:\s|$)'}
    - hook_event_name
  # A hook blocks by exiting with 2, and is then logged as no success.
  hook_outcome:
    - {when: {event: gemini_cli.hook_call, exit_code: 2}, is: blocked}
    - {when: {event: gemini_cli.hook_call, success: false}, is: failed}
    - {when: {event: gemini_cli.hook_call, success: true}, is: success}
  model: [model, gen_ai.request.model]
  command: {when: {function_name: run_shell_command}, from: function_args, json: command}
  denied_by:
    - {when: {event: gemini_cli.tool_call, error_type: policy_violation}, is: policy}
    - {when: {event: gemini_cli.tool_call, error_type: stop_execution}, is: hook}
    - {when: {event: gemini_cli.tool_call, decision: reject}, is: person}
  guardrail:
    - {when: {event: gemini_cli.loop_detected}, is: loop_detected}
    - {when: {event: gemini_cli.conseca.verdict, verdict: deny}, is: conseca}
  # The sandbox is off by default, so a session without one has bypassed nothing.
  bypass:
    - {when: {event: gemini_cli.plan.approval_mode_switch, to_mode: yolo}, from: to_mode}
    - {when: {event: gemini_cli.config, approval_mode: yolo}, from: approval_mode}
  api_error:
    - {when: &failed {event: gemini_cli.api_error}, from: status_code}
    - {when: *failed, from: error.type}
    - {when: *failed, is: error}
  tokens: {when: {event: gemini_cli.api_response}, sum: [input_token_count, output_token_count]}

attributes:
  service.name: name
  service.version: name # Of Node.js.
  event.name: name
  event.timestamp: name
  session.id: name
  installation.id: name
  user.email: name
  prompt_id: name

events:
  gemini_cli.config:
    about: A session began, with these settings
    attributes:
      approval_mode: &modes [default, autoEdit, yolo, plan]
      sandbox_enabled: boolean
      mcp_servers: text
  gemini_cli.plan.approval_mode_switch:
    about: The approval mode changed
    attributes:
      from_mode: *modes
      to_mode: *modes
  gemini_cli.user_prompt:
    about: A prompt
    attributes:
      prompt: content
  gemini_cli.tool_call:
    about: A tool call ended, or was refused
    attributes:
      function_name: name
      function_args: content
      metadata: content
      tool_type: [native, mcp]
      mcp_server_name: name
      decision: [accept, auto_accept, modify, reject]
      success: boolean
      error_type: name
      error: content # It can quote the tool's input and output.
      error.message: content
      duration_ms: number
  gemini_cli.hook_call:
    about: A hook ran
    body: content # It names the hook as `hook_name` does.
    attributes:
      hook_event_name: name
      hook_type: name
      hook_name: content
      hook_input: content
      hook_output: content
      stdout: content
      stderr: content
      success: boolean
      exit_code: number
      error: content
      duration_ms: number
  gemini_cli.conseca.verdict:
    about: The security checker judged a tool call
    body: content
    attributes:
      verdict: [allow, deny, ask_user]
      verdict_rationale: content
      user_prompt: content
      policy: content
      tool_call: content
  gemini_cli.loop_detected:
    about: The agent was found to be going in circles
    body: content
    attributes:
      loop_type: name
      count: number
      analysis: content
  gemini_cli.api_request:
    about: A model call began
    attributes:
      model: name
      request_text: content
  gemini_cli.api_response:
    about: A model call succeeded
    attributes:
      model: name
      response_text: content
      duration_ms: number
      input_token_count: number
      output_token_count: number
      cached_content_token_count: number
      thoughts_token_count: number
  gemini_cli.api_error:
    about: A model call failed
    attributes:
      model: name
      status_code: number
      error.type: name
      error.message: text
      error: text
      duration_ms: number
  gen_ai.client.inference.operation.details:
    about: A model call, a second time; it is not counted again
    attributes:
      gen_ai.request.model: name
