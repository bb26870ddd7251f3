id: hook-blocked
title: A hook blocked an agent
severity: low
description: The hook did its job. For a security hook, such as a secret scanner, this is the record of what it stopped.
runbook: Read the hook's log for the reason. To hear of one hook at once, copy this rule, name it, and raise the severity.
match:
  hook_outcome: blocked
group_by: [agent, hook]
dedupe: 24h
message: Hook ${hook} blocked ${agent} for ${user}
tests:
  - name: a secret scanner blocks a tool call
    events:
      - &hook {event: cursor.hook.execution_complete, user: ana@example.com, hook: secret-scan, cursor.hook.outcome: blocked}
    alerts: 1
    message: Hook secret-scan blocked cursor for ana@example.com
  - name: one of Claude Code's hooks blocks
    events:
      - &counts {event: claude_code.hook_execution_complete, hook_name: "PreToolUse:Bash", num_hooks: "1",
                 num_success: "0", num_blocking: "1", num_non_blocking_error: "0", num_cancelled: "0"}
    alerts: 1
  - name: a hook of Gemini CLI blocks
    events:
      - {event: gemini_cli.hook_call, hook_name: secret-scan, success: false, exit_code: 2}
    alerts: 1
  - name: hooks that pass or fail
    events:
      - {<<: *hook, cursor.hook.outcome: success}
      - {<<: *hook, cursor.hook.outcome: failed}
      - {<<: *counts, num_success: "1", num_blocking: "0"}
    alerts: 0
