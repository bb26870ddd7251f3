id: credentials-then-outbound
title: A Bot looked up credentials, then sent something out
severity: high
description: A Bot that obeys instructions planted in a page or a message leaks a secret in these two steps.
runbook: >-
  Read what the Bot sent and to whom, and check in the tool's decision that the look-up was allowed. If a secret
  left, replace it and stop the Bot.
match:
  - event: cursor.grok_bot.message_delivery
    cursor.grok_bot.message_delivery.destination_type: {not: [user, agent, draft]}
    cursor.grok_bot.message_delivery.result: sent
  - event: cursor.grok_bot.file_transfer
    cursor.grok_bot.file.direction: upload
    cursor.grok_bot.file.target: {not: [box, user_machine]}
    cursor.grok_bot.file.outcome: success
after:
  match:
    event: cursor.grok_bot.tool_result
    tool: list_credentials
    cursor.grok_bot.tool_result.outcome: success
  same: [conversation]
  within: 10m
group_by: [user, conversation]
message: The Bot ${conversation} of ${user} sent a message or a file out within minutes of looking up credentials
tests:
  - name: an email follows the look-up
    events:
      - &lookup {event: cursor.grok_bot.tool_result, user: ana@example.com, conversation: bot-1, tool: list_credentials,
                 cursor.grok_bot.tool_result.outcome: success}
      - &email {event: cursor.grok_bot.message_delivery, user: ana@example.com, conversation: bot-1, at: 2m,
                cursor.grok_bot.message_delivery.destination_type: email, cursor.grok_bot.message_delivery.result: sent}
    alerts: 1
    group: {user: ana@example.com, conversation: bot-1}
  - name: an upload follows the look-up
    events:
      - *lookup
      - {event: cursor.grok_bot.file_transfer, conversation: bot-1, at: 2m, cursor.grok_bot.file.direction: upload,
         cursor.grok_bot.file.target: cloud, cursor.grok_bot.file.outcome: success}
    alerts: 1
  - name: a reply to the owner, another Bot's email, and an email much later
    events:
      - *lookup
      - {<<: *email, cursor.grok_bot.message_delivery.destination_type: user}
      - {<<: *email, conversation: bot-2}
      - {<<: *email, at: 1h}
    alerts: 0
  - name: the email came first
    events:
      - *email
      - {<<: *lookup, at: 3m}
    alerts: 0
