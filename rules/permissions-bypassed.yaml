id: permissions-bypassed
title: An agent's permissions or sandbox were switched off
severity: low
description: >-
  In this mode nothing stands between planted instructions and the machine. Some people work this way every day, so
  this is a record of who does.
runbook: >-
  Check that it runs in a disposable container, with no real credentials. If the mode is forbidden, disable it in the
  agent's managed settings, and raise this rule's severity.
match:
  bypass: {exists: true}
group_by: [agent, user]
dedupe: 24h
message: ${user} is running ${agent} with ${bypass}
tests:
  - name: Claude Code switches to bypassing permissions
    events:
      - &switch {event: claude_code.permission_mode_changed, user: ana@example.com, to_mode: bypassPermissions}
    alerts: 1
    message: ana@example.com is running claude_code with bypassPermissions
  - name: Claude Code runs one command outside its sandbox
    events:
      - {event: claude_code.tool_result, tool_name: Bash, tool_parameters: '{"dangerouslyDisableSandbox": true}'}
    alerts: 1
  - name: Codex starts with no sandbox
    events:
      - {event: codex.conversation_starts, sandbox_policy: danger-full-access}
    alerts: 1
  - name: Gemini CLI starts in yolo mode, or switches to it
    events:
      - {event: gemini_cli.config, approval_mode: yolo}
      - {event: gemini_cli.plan.approval_mode_switch, from_mode: default, to_mode: yolo}
    alerts: 1
    count: 2
  - name: leaving the mode, accepting edits, and never asking inside a sandbox
    events:
      - {<<: *switch, from_mode: bypassPermissions, to_mode: default}
      - {<<: *switch, to_mode: acceptEdits}
      - {event: codex.conversation_starts, sandbox_policy: workspace-write, approval_policy: never}
    alerts: 0
