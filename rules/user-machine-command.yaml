id: user-machine-command
title: A Bot ran a command on a person's own machine
severity: low
description: Outside its own box, a Bot has that person's files, keys and network.
runbook: Check that the person meant to give the Bot this access, and that the task needed it.
match:
  event: cursor.grok_bot.shell_command
  cursor.grok_bot.shell.target: user_machine
except:
  cursor.grok_bot.shell.allowed: false
group_by: [user]
dedupe: 24h
message: "A Bot ran this on the machine of ${user}: ${command}"
tests:
  - name: a command on the person's machine
    events:
      - &ran {event: cursor.grok_bot.shell_command, user: ana@example.com, command: ls Downloads,
              cursor.grok_bot.shell.target: user_machine, cursor.grok_bot.shell.allowed: true}
    alerts: 1
    message: "A Bot ran this on the machine of ana@example.com: ls Downloads"
  - name: one in the box, and one that was blocked
    events:
      - {<<: *ran, cursor.grok_bot.shell.target: box}
      - {<<: *ran, cursor.grok_bot.shell.allowed: false}
    alerts: 0
