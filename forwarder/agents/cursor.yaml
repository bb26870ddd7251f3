agent: cursor
title: Cursor
recognise:
  services: cursor
  scopes: cursor.telemetry
  events: cursor.*
  attributes: cursor.event.id
id: cursor.event.id
# A prompt can read exactly like a body constant, and must not be named by it.
content_if: cursor.conversation.content_truncated

common:
  user: [cursor.user.email, cursor.user.account_id, cursor.user.id]
  conversation: cursor.conversation.id
  tool: cursor.tool.name
  tool_call: [cursor.grok_bot.tool_call.id, cursor.tool_call.id]
  mcp_server: cursor.mcp.server.name
  hook: cursor.hook.name
  hook_outcome:
    - {when: {cursor.hook.outcome: timeout}, is: failed}
    - cursor.hook.outcome
  model: cursor.model.name
  command:
    - cursor.grok_bot.shell.command
    - when:
        event: cursor.conversation.tool_io
        cursor.conversation.tool_io.direction: arguments
        cursor.tool.name: {in: [shell], ignore_case: true}
      from: body
      json: command
  # The decision is the authority: the guardrail and tool_result records of one refusal only repeat it.
  denied_by:
    - {when: {cursor.grok_bot.decision.outcome: denied, cursor.grok_bot.decision.source: human}, is: person}
    - {when: {cursor.grok_bot.decision.outcome: denied, cursor.grok_bot.decision.source: hook}, is: hook}
    - {when: {cursor.grok_bot.decision.outcome: denied}, is: policy}
  # Asking a person also has the action `stopped`. Any other kind, listed or not, is a real stop.
  guardrail:
    - when:
        cursor.grok_bot.guardrail.action: stopped
        cursor.grok_bot.guardrail.kind: {not: [tool_escalation, pause, interrupted]}
      from: cursor.grok_bot.guardrail.kind
    - {when: {cursor.grok_bot.guardrail.action: stopped, cursor.grok_bot.guardrail.kind: {exists: false}}, is: unknown}
  api_error: {when: {event: cursor.api.error}, is: error}
  # Logs are resent and metrics are not, so tokens come from the logs. Only a metric has the cost.
  tokens: {sum: [cursor.api.request.input_tokens, cursor.api.request.output_tokens]}
  cost_usd: {when: {event: cursor.cost.usage}, from: value}

attributes:
  service.name: name
  service.version: name
  cursor.team.id: name
  cursor.surface: [unspecified, desktop, cli, cloud_agent, bugbot, grok_bot, sdk]
  cursor.entrypoint: [unspecified, desktop, cli, web, mobile, sdk, sdk_ts, sdk_py, api, automation, github_pr]
  cursor.user.id: name
  cursor.user.account_id: name
  cursor.user.email: name
  cursor.project.id: name
  cursor.project.name: text
  event.name: name
  cursor.event.id: name
  cursor.source_event.id: name
  cursor.conversation.id: name
  cursor.request.id: name
  # On the records of a Bot:
  cursor.grok_bot.provenance: [client, server]
  cursor.grok_bot.turn.id: name
  cursor.grok_bot.root_turn.id: name
  cursor.grok_bot.subagent.id: name
  cursor.grok_bot.box.id: name
  cursor.grok_bot.event.sequence: number
  cursor.grok_bot.tool_call.id: name
  cursor.grok_bot.initiated_by: [user, agent, routine, subagent]

events:
  cursor.token.usage:
    about: Tokens used, by type
    metric: true
    attributes:
      cursor.token.type: [input, output, cache_read, cache_creation]
      cursor.model.name: name
      cursor.api.billable: boolean
      cursor.api.status: [success, errored, aborted]
  cursor.tool.calls:
    about: Tool calls, by tool and status
    metric: true
    attributes:
      cursor.tool.kind: [builtin, mcp]
      cursor.tool.name: name
      cursor.tool.status: [success, failure, aborted]
      cursor.mcp.server.name: name
  cursor.cost.usage:
    about: Estimated cost in US dollars
    metric: true
    attributes:
      cursor.model.name: name
  cursor.api.request:
    about: A model call succeeded
    constants: api_request
    attributes:
      cursor.usage_event.id: name
      cursor.api.request.input_tokens: number
      cursor.api.request.output_tokens: number
      cursor.api.request.cache_read_tokens: number
      cursor.api.request.cache_creation_tokens: number
      cursor.model.name: name
      cursor.api.billable: boolean
  cursor.api.error:
    about: A model call failed; there is no error text
    constants: api_error
    attributes:
      cursor.usage_event.id: name
      cursor.model.name: name
      cursor.api.billable: boolean
  cursor.api.correction:
    about: Earlier or later records of one usage event are not billed
    constants: api_correction_*
    attributes:
      cursor.usage_event.id: name
      cursor.api.correction.kind: [not_billed_errored, not_billed_aborted_before_timeout]
  cursor.skill.activated:
    about: A skill was loaded
    constants: skill_activated
    attributes:
      cursor.skill.name: name
      cursor.skill.trigger: [agent_read, manually_attached, skill_name_in_prompt]
      cursor.skill.source: [unspecified, workspace, user, builtin, plugin, claude]
      cursor.plugin.name: name
  cursor.hook.execution_complete:
    about: A hook ran; one that blocked did its job
    constants: hook_execution_complete
    attributes:
      cursor.hook.name: name
      cursor.hook.type:
        [pre_tool_use, post_tool_use, post_tool_use_failure, before_submit_prompt, after_agent_response,
         after_agent_thought, stop, subagent_start, subagent_stop]
      cursor.hook.outcome: [success, blocked, failed, timeout]
      cursor.hook.duration_ms: number
      cursor.plugin.name: name
  cursor.plugin.installed:
    about: A plugin was installed
    constants: plugin_installed
    attributes:
      cursor.plugin.name: name
      cursor.plugin.scope: [unspecified, public, private_marketplace]
  cursor.cloud_agent.pull_request:
    about: A cloud agent's pull request was opened, merged or closed, or could not be created
    constants: cloud_agent_pull_request_*
    attributes:
      cursor.cloud_agent.pull_request.kind: [opened, merged, closed, creation_failed]
      cursor.cloud_agent.pull_request.number: number
      cursor.cloud_agent.pull_request.draft: boolean
      vcs.repository.url: text
  cursor.cloud_agent.commit:
    about: A cloud agent pushed a commit; the names of its SHA and counts are not published
    constants: cloud_agent_commit
    attributes:
      vcs.repository.url: text
  cursor.cloud_agent.review_followup:
    about: A run began on a pull request, after a comment or a review
    constants: cloud_agent_review_followup
  cursor.cloud_agent.setup:
    about: A cloud agent's environment was being set up
    constants: cloud_agent_setup_*
    attributes:
      cursor.cloud_agent.setup.kind: [started, completed, failed]
      cursor.cloud_agent.setup.duration_ms: number
      cursor.cloud_agent.setup.reason: text
  cursor.cloud_agent.artifact:
    about: A cloud agent produced a file
    constants: cloud_agent_artifact_created
    attributes:
      cursor.cloud_agent.artifact.file_name: text
      cursor.cloud_agent.artifact.content_type: name
  cursor.cloud_agent.mcp_auth_error:
    about: An MCP server refused its credentials, and the run went on without it
    constants: cloud_agent_mcp_auth_error
    attributes:
      cursor.mcp.server.name: name
  cursor.grok_bot.tool_decision:
    about: A tool call was allowed or denied; a policy's denial is often only a question to a person
    constants: grok_bot_tool_decision
    attributes:
      cursor.tool.name: name
      cursor.grok_bot.decision.id: name
      cursor.grok_bot.decision.source: [human, policy, hook, automatic]
      cursor.grok_bot.decision.approval_mode: [auto_allow, ask_human, auto_review, local_tool_permission, hook]
      cursor.grok_bot.decision.outcome: [allowed, denied, held, timed_out]
      cursor.grok_bot.decision.rule_id: name
  cursor.grok_bot.guardrail:
    about: A guardrail warned or stopped a Bot, or paused it to ask a person
    constants: grok_bot_guardrail
    attributes:
      cursor.grok_bot.guardrail.kind: [loop_detected, bot_blocked, tool_escalation, pause, interrupted]
      cursor.grok_bot.guardrail.detector: name
      cursor.grok_bot.guardrail.action: [warned, continued, stopped]
      cursor.grok_bot.guardrail.source: [runtime, classifier, policy]
      cursor.grok_bot.guardrail.count: number
      cursor.grok_bot.guardrail.target_host: name
      cursor.grok_bot.guardrail.resolution: [resumed, denied, abandoned]
      cursor.grok_bot.guardrail.duration_ms: number
      cursor.tool.name: name
      cursor.grok_bot.decision.id: name
  cursor.grok_bot.tool_result:
    about: A built-in tool call ended; one call can have two of these
    constants: grok_bot_tool_result
    attributes:
      cursor.tool.name: name
      cursor.grok_bot.tool_result.outcome: [success, error, denied, cancelled]
      cursor.grok_bot.tool_result.duration_ms: number
      cursor.grok_bot.tool_result.error_category: name
      cursor.grok_bot.tool_result.target_host: name
  cursor.grok_bot.mcp_tool_call:
    about: A Bot called an MCP tool
    constants: grok_bot_mcp_tool_call
    attributes:
      cursor.tool.name: name
      cursor.tool.status: [success, failure]
      cursor.mcp.server.name: name
      cursor.grok_bot.mcp.transport: [http, stdio]
      cursor.grok_bot.mcp.duration_ms: number
  cursor.grok_bot.shell_command:
    about: A Bot ran a shell command, or was blocked from it
    constants: grok_bot_shell_command
    attributes:
      cursor.grok_bot.shell.command: content
      cursor.grok_bot.shell.command_truncated: boolean
      cursor.grok_bot.shell.kind: [foreground, background]
      cursor.grok_bot.shell.target: [box, user_machine]
      cursor.grok_bot.shell.allowed: boolean
      cursor.grok_bot.shell.blocked_reason: text
      cursor.grok_bot.shell.classification_reasons: name
      cursor.grok_bot.shell.machine_id: name
      cursor.grok_bot.shell.exit_code: number
      cursor.grok_bot.shell.duration_ms: number
  cursor.grok_bot.browser_navigation:
    about: A Bot opened a page
    constants: grok_bot_browser_navigation
    attributes:
      cursor.grok_bot.browser.url: text
      cursor.grok_bot.browser.page_title: text
  cursor.grok_bot.computer_use_session:
    about: A Bot used the mouse and keyboard
    constants: grok_bot_computer_use_session
    attributes:
      cursor.grok_bot.computer_use.action_count: number
      cursor.grok_bot.computer_use.duration_ms: number
      cursor.grok_bot.computer_use.screenshot_count: number
      cursor.grok_bot.computer_use.action_counts.click: number
      cursor.grok_bot.computer_use.action_counts.drag: number
      cursor.grok_bot.computer_use.action_counts.key: number
      cursor.grok_bot.computer_use.action_counts.mouse_move: number
      cursor.grok_bot.computer_use.action_counts.screenshot: number
      cursor.grok_bot.computer_use.action_counts.scroll: number
      cursor.grok_bot.computer_use.action_counts.type: number
      cursor.grok_bot.computer_use.action_counts.wait: number
  cursor.grok_bot.file_transfer:
    about: A file moved to or from a Bot's computer
    constants: grok_bot_file_transfer
    attributes:
      cursor.grok_bot.file.direction: [download, upload, read]
      cursor.grok_bot.file.target: [user_machine, cloud, box]
      cursor.grok_bot.file.outcome: [success, error, denied]
      cursor.grok_bot.file.bytes: number
      cursor.grok_bot.file.error_category: name
      cursor.grok_bot.file.machine_id: name
  cursor.grok_bot.message_delivery:
    about: A Bot sent a message
    constants: grok_bot_message_delivery
    attributes:
      cursor.grok_bot.message_delivery.destination_type: [user, agent, email, channel, apple_messages, draft]
      cursor.grok_bot.message_delivery.destination_id: name
      cursor.grok_bot.message_delivery.result: [sent, held, failed]
      cursor.grok_bot.message_delivery.failure_category: name
      cursor.conversation.message.id: name
  cursor.grok_bot.routine_run:
    about: A Bot's routine ran
    constants: grok_bot_routine_run
    attributes:
      cursor.grok_bot.routine.id: name
      cursor.grok_bot.routine_run.id: name
      cursor.grok_bot.routine_run.trigger: [schedule, event, manual]
      cursor.grok_bot.routine_run.outcome: [success, error, cancelled]
      cursor.grok_bot.routine_run.duration_ms: number
  cursor.grok_bot.delegation:
    about: A Bot handed work to another agent; it may complete twice, or never
    constants: grok_bot_delegation
    attributes:
      cursor.grok_bot.delegation.direction: [dispatched, completed]
      cursor.grok_bot.delegation.kind: [cloud_agent_launch, cloud_agent_followup, subagent_spawn, subagent_stop]
      cursor.grok_bot.delegation.target: [cloud_agent, subagent]
      cursor.grok_bot.delegation.target_id: name
      cursor.grok_bot.delegation.outcome: [success, error, stopped]
      cursor.grok_bot.delegation.duration_ms: number
  cursor.conversation.user_message:
    about: A prompt
    body: content
    attributes:
      cursor.conversation.provenance: name
      cursor.conversation.message.id: name
      cursor.conversation.turn.id: name
      cursor.conversation.content_truncated: boolean
  cursor.conversation.assistant_message:
    about: A reply
    body: content
    attributes:
      cursor.conversation.provenance: name
      cursor.conversation.message.id: name
      cursor.conversation.turn.id: name
      cursor.conversation.content_truncated: boolean
  cursor.conversation.tool_io:
    about: A tool's arguments or result, as JSON text that may be cut short
    body: content
    attributes:
      cursor.conversation.provenance: name
      cursor.conversation.message.id: name
      cursor.conversation.turn.id: name
      cursor.conversation.content_truncated: boolean
      cursor.conversation.tool_io.direction: [arguments, result]
      cursor.tool.name: name
      cursor.tool.kind: [builtin, mcp]
      cursor.tool.status: name
      cursor.mcp.server.name: name
      cursor.tool_call.id: name
      cursor.subagent.id: name
