id: secret-pasted
title: A key was put in a prompt or a command
severity: high
description: Forwarder masked its own copy, but the model's provider and the agent's history have the key itself.
runbook: Ask the person which key it was, and replace it. Give agents their keys through the environment.
match:
  # Only secrets that are known by their form. Passwords are too often those of a local test database.
  - event: [cursor.conversation.user_message, claude_code.user_prompt, codex.user_prompt, gemini_cli.user_prompt]
    masked: [private_key, aws_key, google_key, github_token, gitlab_token, slack_token, model_key, service_key]
  # `masked` alone would also report a key in the command's output.
  - masked: {exists: true}
    command: {regex: '\[masked:\w+_(key|token)\]'}
group_by: [user]
message: A secret (${masked}) reached ${agent} in a prompt or a command of ${user}
tests:
  - name: a cloud key in a prompt
    events:
      - &prompt {event: cursor.conversation.user_message, user: ana@example.com, body: Deploy with AKIAIOSFODNN7EXAMPLE}
    alerts: 1
  - name: the same key in a command
    events:
      - {event: cursor.grok_bot.shell_command, command: AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE aws s3 ls}
    alerts: 1
  - name: the prompts of the other agents
    events:
      - {event: claude_code.user_prompt, prompt: Deploy with AKIAIOSFODNN7EXAMPLE}
      - {event: codex.user_prompt, prompt: Deploy with AKIAIOSFODNN7EXAMPLE}
      - {event: gemini_cli.user_prompt, prompt: Deploy with AKIAIOSFODNN7EXAMPLE}
    alerts: 1
    count: 3
  - name: a variable's name, and the password of a local database
    events:
      - {<<: *prompt, body: Deploy with $AWS_ACCESS_KEY_ID}
      - {event: cursor.grok_bot.shell_command, command: "psql postgres://app:hunter22@localhost/test"}
    alerts: 0
