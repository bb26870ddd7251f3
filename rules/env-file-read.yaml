id: env-file-read
title: A command read an .env file
severity: low
description: Agents do this all day, and most such files hold local settings. Some hold real keys.
runbook: Ask whether the file holds keys that work outside that machine. If so, replace them and move them out of it.
match:
  command:
    ignore_case: true
    regex:
      - '\b(cat|head|tail|less|more|type|gc|get-content|grep|rg|base64) ([^;&|>\n]*[ /\\"''])?\.env(\.(local|dev\w*|stag\w*|prod\w*))*($|[^\w./-])'
group_by: [user]
dedupe: 24h
message: "${agent} tried to run this for ${user}: ${command}"
tests:
  - name: the file is printed or searched
    events:
      - &run {event: cursor.grok_bot.shell_command, user: ana@example.com, command: cat .env}
      - {<<: *run, command: "grep KEY api/.env.production | head"}
    alerts: 1
    count: 2
  - name: the same from Cursor's editor, Claude Code, Codex and Gemini CLI
    events:
      - {event: cursor.conversation.tool_io, tool: shell, cursor.conversation.tool_io.direction: arguments,
         body: &arguments '{"command": "cat .env"}'}
      - {event: claude_code.tool_result, tool_name: Bash, tool_input: *arguments}
      - {event: codex.tool_result, tool_name: shell, arguments: *arguments}
      - {event: gemini_cli.tool_call, function_name: run_shell_command, function_args: *arguments}
    alerts: 1
    count: 4
  - name: the example is read, or the file is written
    events:
      - {<<: *run, command: "cat .env.example"}
      - {<<: *run, command: "cat .env.local.example"}
      - {<<: *run, command: "cat .env.example > .env"}
      - {<<: *run, command: "grep -rn process.env src"}
    alerts: 0
