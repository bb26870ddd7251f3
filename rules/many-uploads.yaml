id: many-uploads
title: A Bot uploaded many files
severity: medium
description: A folder that leaves one small file at a time stays under any limit on size.
runbook: Ask the Bot's owner what the files were and where they went. If nobody asked for it, stop the Bot.
match:
  event: cursor.grok_bot.file_transfer
  cursor.grok_bot.file.direction: upload
  cursor.grok_bot.file.target: {not: [box, user_machine]}
  cursor.grok_bot.file.outcome: success
threshold: {at_least: 25, within: 15m}
group_by: [user, conversation]
message: The Bot ${conversation} of ${user} uploaded ${total} files within 15 minutes
tests:
  - name: a file every few seconds
    events:
      - &upload {event: cursor.grok_bot.file_transfer, user: ana@example.com, conversation: bot-1, repeat: 25, every: 5s,
                 cursor.grok_bot.file.direction: upload, cursor.grok_bot.file.target: cloud,
                 cursor.grok_bot.file.outcome: success}
    alerts: 1
    message: The Bot bot-1 of ana@example.com uploaded 25 files within 15 minutes
  - name: as many files, from different Bots or over hours
    events:
      - {<<: *upload, conversation: "other-${n}"}
      - {<<: *upload, every: 10m}
    alerts: 0
