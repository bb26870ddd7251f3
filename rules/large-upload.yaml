id: large-upload
title: A Bot uploaded a lot of data
severity: medium
description: Reports and patches are small. Hundreds of megabytes are more likely a repository or a database.
runbook: Ask the Bot's owner what the files were and where they went. If nobody asked for it, stop the Bot.
match:
  event: cursor.grok_bot.file_transfer
  cursor.grok_bot.file.direction: upload
  cursor.grok_bot.file.target: {not: [box, user_machine]}
  cursor.grok_bot.file.outcome: success
threshold: {sum: cursor.grok_bot.file.bytes, at_least: 250000000, within: 1h}
group_by: [user, conversation]
message: The Bot ${conversation} of ${user} uploaded ${total} bytes within an hour
tests:
  - name: one large file
    events:
      - &upload {event: cursor.grok_bot.file_transfer, user: ana@example.com, conversation: bot-1,
                 cursor.grok_bot.file.direction: upload, cursor.grok_bot.file.target: cloud,
                 cursor.grok_bot.file.outcome: success, cursor.grok_bot.file.bytes: 300000000}
    alerts: 1
    message: The Bot bot-1 of ana@example.com uploaded 300000000 bytes within an hour
  - name: the same amount in parts
    events:
      - {<<: *upload, cursor.grok_bot.file.bytes: 100000000, repeat: 3, every: 10m}
    alerts: 1
  - name: a download, a refused upload, and a file for the Bot's owner
    events:
      - {<<: *upload, cursor.grok_bot.file.direction: download}
      - {<<: *upload, cursor.grok_bot.file.outcome: denied}
      - {<<: *upload, cursor.grok_bot.file.target: user_machine}
    alerts: 0
