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
message: "${agent} went to run this for ${user}: ${command}"
tests:
  - name: the file is printed or searched
    events:
      - &run {event: cursor.grok_bot.shell_command, user: ana@example.com, command: cat .env}
      - {<<: *run, command: "grep KEY api/.env.production | head"}
    alerts: 1
    count: 2
  - name: the example is read, or the file is written
    events:
      - {<<: *run, command: "cat .env.example"}
      - {<<: *run, command: "cat .env.local.example"}
      - {<<: *run, command: "cat .env.example > .env"}
      - {<<: *run, command: "grep -rn process.env src"}
    alerts: 0
