id: shell-command-blocked
title: A shell command was blocked
severity: low
description: The command did not run, but it shows what the agent set out to do.
runbook: Read the command, and the ones after it, to see whether the agent reached the same end another way.
match:
  - {event: cursor.grok_bot.shell_command, cursor.grok_bot.shell.allowed: false}
  - {denied_by: [policy, hook], command: {exists: true}}
group_by: [user]
dedupe: 24h
message: "${agent} was kept from running this for ${user}: ${command}"
tests:
  - name: a Bot's command is blocked
    events:
      - &run {event: cursor.grok_bot.shell_command, user: ana@example.com, command: sudo reboot,
              cursor.grok_bot.shell.allowed: false}
    alerts: 1
    message: "cursor was kept from running this for ana@example.com: sudo reboot"
  - name: Claude Code's settings reject a command
    events:
      - {event: claude_code.tool_decision, tool_name: Bash, decision: reject, source: config,
         tool_parameters: '{"full_command": "sudo reboot"}'}
    alerts: 1
  - name: a command that runs and fails
    events:
      - {<<: *run, cursor.grok_bot.shell.allowed: true, cursor.grok_bot.shell.exit_code: 1}
    alerts: 0
