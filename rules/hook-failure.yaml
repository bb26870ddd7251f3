id: hook-failure
title: Hook failed
severity: medium
description: A hook that fails is not enforcing whatever it was written to enforce.
runbook: Run the hook by hand and read its log. If it guards something, check what went past it meanwhile.
match:
  hook_outcome: failed
group_by: [agent, hook]
dedupe: 24h
message: Hook ${hook} failed or timed out for ${user}
tests:
  - name: a burst from one hook is one alert
    events:
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: failed, user: ana@example.com}
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: timeout, at: 5m}
    alerts: 1
    count: 2
    group: {agent: cursor, hook: lint}
    message: Hook lint failed or timed out for ana@example.com
  - name: one of Claude Code's hooks fails
    events:
      - &claude {event: claude_code.hook_execution_complete, hook_name: "PreToolUse:Bash", num_success: "1",
                 num_blocking: "0", num_non_blocking_error: "1"}
    alerts: 1
    group: {agent: claude_code, hook: "PreToolUse:Bash"}
  - name: a hook of Gemini CLI fails
    events:
      - &gemini {event: gemini_cli.hook_call, hook_name: ./hooks/lint.sh --fix, success: false, exit_code: 1}
    alerts: 1
    group: {agent: gemini_cli, hook: lint.sh}
  - name: a hook that blocks has done its job
    events:
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: blocked}
      - {<<: *claude, num_blocking: "1", num_non_blocking_error: "0"}
      - {<<: *gemini, exit_code: 2}
    alerts: 0
