id: password-pasted
title: A password was put in a prompt or a command
severity: low
description: Most are for a local test database, or are tokens that soon expire. The text cannot tell which are not.
runbook: Look at what the password opens. If that is shared or in production, replace it.
match:
  - event: [cursor.conversation.user_message, claude_code.user_prompt, codex.user_prompt, gemini_cli.user_prompt]
    masked: [url_password, credential, authorization, jwt]
  - masked: {exists: true}
    command: {regex: '\[masked:(url_password|credential|authorization|jwt)\]'}
group_by: [user]
dedupe: 24h
message: A secret (${masked}) reached ${agent} in a prompt or a command of ${user}
tests:
  - name: a password in an address, in a command and in a prompt
    events:
      - &run {event: cursor.grok_bot.shell_command, command: "psql postgres://app:hunter22@db.example.com/shop"}
      - {event: cursor.conversation.user_message, body: "Connect to postgres://app:hunter22@db.example.com/shop"}
    alerts: 1
    count: 2
  - name: the password comes from the environment
    events:
      - {<<: *run, command: "psql postgres://app:$DB_PASSWORD@db.example.com/shop"}
    alerts: 0
